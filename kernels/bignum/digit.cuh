#pragma once

#include <cstdint>

// A planted variant is built in a namespace of its own.
#ifndef BIGNUM_NAMESPACE
#define BIGNUM_NAMESPACE bignum
#endif

// What one lane does alone, on digits of type uint32_t or uint64_t. B is 2 to the power of a digit's bits.
namespace BIGNUM_NAMESPACE {

template <class Digit>
constexpr int kDigitBits = 8 * sizeof(Digit);

/// Two digits, or this lane's digits of the two halves of a double-width number.
template <class Digit>
struct Wide {
  Digit low;
  Digit high;
};

__device__ inline int leading_zeros(uint32_t x) { return __clz(x); }
__device__ inline int leading_zeros(uint64_t x) { return __clzll(x); }

/// a * b + c + d, which always fits.
__device__ inline Wide<uint32_t> multiply_add(uint32_t a, uint32_t b, uint32_t c = 0, uint32_t d = 0) {
  const uint64_t result = uint64_t{a} * b + c + d;
  return {static_cast<uint32_t>(result), static_cast<uint32_t>(result >> 32)};
}

__device__ inline Wide<uint64_t> multiply_add(uint64_t a, uint64_t b, uint64_t c = 0, uint64_t d = 0) {
  Wide<uint64_t> result;
  asm("{\n\t"
      ".reg .u64 low, high;\n\t"
      "mad.lo.cc.u64 low, %2, %3, %4;\n\t"
      "madc.hi.u64 high, %2, %3, 0;\n\t"
      "add.cc.u64 %0, low, %5;\n\t"
      "addc.u64 %1, high, 0;\n\t"
      "}"
      : "=l"(result.low), "=l"(result.high)
      : "l"(a), "l"(b), "l"(c), "l"(d));
  return result;
}

/// 1 / odd mod B. The first guess is right to 5 bits, and each Newton step doubles that.
template <class Digit>
__device__ Digit inverse_of_digit(Digit odd) {
  Digit inverse = (3 * odd) ^ 2;
#pragma unroll
  for (int bits = 5; bits < kDigitBits<Digit>; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

// Division by a digit with its top bit set follows Moeller and Granlund, "Improved division by invariant
// integers" (2011).

/// floor((B^2 - 1) / d) - B.
__device__ inline uint32_t reciprocal_of(uint32_t d) { return static_cast<uint32_t>(~uint64_t{0} / d); }

__device__ inline uint64_t reciprocal_of(uint64_t d) {
  const uint64_t top_40_bits = (d >> 24) + 1;
  const uint64_t odd = d & 1;
  const uint64_t to_11_bits = 0x7fd00U / static_cast<uint32_t>(d >> 55);
  const uint64_t to_21_bits = (to_11_bits << 11) - (to_11_bits * to_11_bits * top_40_bits >> 40) - 1;
  const uint64_t to_34_bits =
      (to_21_bits << 13) + (to_21_bits * ((uint64_t{1} << 60) - to_21_bits * top_40_bits) >> 47);
  const uint64_t error = (odd != 0 ? to_34_bits >> 1 : 0) - to_34_bits * ((d >> 1) + odd);
  const uint64_t nearly = (to_34_bits << 31) + (__umul64hi(to_34_bits, error) >> 1);
  return nearly - multiply_add(nearly, d, d).high - d;
}

/// min(floor(dividend / d), B - 1).
template <class Digit>
__device__ Digit divide_digits(Wide<Digit> dividend, Digit d, Digit reciprocal) {
  if (dividend.high >= d) return ~Digit{0};
  const Wide<Digit> estimate = multiply_add(reciprocal, dividend.high, dividend.low);
  Digit quotient = estimate.high + dividend.high + 1;
  Digit remainder = dividend.low - quotient * d;
  if (remainder > estimate.low) {
    --quotient;
    remainder += d;
  }
  return quotient + (remainder >= d);
}

}  // namespace BIGNUM_NAMESPACE
