#pragma once

#include "tfhe/common.hpp"

/// Arithmetic modulo p = 2^64 - 2^32 + 1, in which 2^64 = 2^32 - 1 and 2^96 = -1.
namespace TFHE_NAMESPACE {

/// a - b, plus p if that is negative. `b` may be p itself, and `a` any 64-bit number.
__device__ inline Field subtract(Field a, Field b) {
  Field difference;
  uint32_t borrow_mask;
  asm("sub.cc.u64 %0, %2, %3; subc.u32 %1, 0, 0;" : "=l"(difference), "=r"(borrow_mask) : "l"(a), "l"(b));
  return difference - borrow_mask;
}

__device__ inline Field add(Field a, Field b) { return subtract(a, kPrime - b); }

__device__ inline Field multiply(Field a, Field b) {
  const uint64_t high = __umul64hi(a, b);
  // The first term may pass p. The second is at most p - 2^32, so `add` takes off enough to reduce it.
  return add(subtract(a * b, high >> 32), (high & UINT32_MAX) * UINT32_MAX);
}

__device__ inline Field power(Field base, uint32_t exponent) {
  Field result = 1;
  for (; exponent != 0; exponent >>= 1) {
    if (exponent & 1) result = multiply(result, base);
    base = multiply(base, base);
  }
  return result;
}

__device__ inline Field from_signed(int32_t value) { return value < 0 ? kPrime + value : value; }

/// The integer of least magnitude with this residue, modulo 2^32. There p is 1.
__device__ inline Torus to_torus(Field value) { return static_cast<Torus>(value) - (value > kPrime / 2); }

}  // namespace TFHE_NAMESPACE
