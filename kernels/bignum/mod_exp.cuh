#pragma once

#include "bignum/montgomery.cuh"

// Powers, with base and result in Montgomery form.
namespace BIGNUM_NAMESPACE {

constexpr int kMaxTableSize = 64;

__device__ inline int sliding_window_for(int exponent_bits) {
  return 2 + (exponent_bits >= 64) + (exponent_bits >= 128) + (exponent_bits >= 256) +
         (exponent_bits >= 640) + (exponent_bits >= 1792);
}

__device__ inline int fixed_window_for(int number_bits) {
  return 2 + (number_bits >= 64) + (number_bits >= 128) + (number_bits >= 512) + (number_bits >= 2048);
}

/// Bits low .. low + count - 1 of the exponent, in every lane.
template <class S, class Digit>
__device__ unsigned window_at(S slot, Digit exponent, int low, int count) {
  return static_cast<unsigned>(bits_from(slot, exponent, low)) & ((1U << count) - 1);
}

/// a mod 2^count.
template <class S, class Digit>
__device__ Digit low_bits(S slot, Digit a, int count) {
  const int kept = count - slot.lane() * kDigitBits<Digit>;
  if (kept >= kDigitBits<Digit>) return a;
  return kept <= 0 ? 0 : a & ((Digit{1} << kept) - 1);
}

/// table[i] = first * ratio^i.
template <class S, class Digit>
__device__ void fill_table(const Montgomery<S>& ring, Digit* table, int size, Digit first, Digit ratio) {
  table[0] = first;
#pragma unroll 1
  for (int i = 1; i < size; ++i) table[i] = first = ring.multiply(first, ratio);
}

template <class S, class Digit>
__device__ Digit square_repeatedly(const Montgomery<S>& ring, Digit x, int times) {
#pragma unroll 1
  for (int i = 0; i < times; ++i) x = ring.multiply(x, x);
  return x;
}

/// Takes the exponent from the top as odd windows with runs of zeros between them. The path depends on the
/// exponent, so the slots of a warp drift apart.
template <class S, class Digit>
__device__ __noinline__ Digit power_by_sliding_window(Montgomery<S> ring, Digit base, Digit exponent) {
  const S slot = ring.slot();
  int length = bit_length(slot, exponent);
  if (length == 0) return ring.one();

  const int window = sliding_window_for(length);
  Digit odd_powers[kMaxTableSize];
  fill_table(ring, odd_powers, 1 << (window - 1), base, ring.multiply(base, base));

  Digit result = ring.one();
  int position = 0;  // Of the last window taken; 0 at first, since squaring one is wasted work.
#pragma unroll 1
  while (length > 0) {
    const int start = max(length - window, 0);
    const unsigned bits = window_at(slot, exponent, start, length - start);
    const int zeros = __ffs(bits) - 1;
    result = square_repeatedly(ring, result, position - (start + zeros));
    result = ring.multiply(result, odd_powers[bits >> zeros >> 1]);
    position = start + zeros;
    exponent = low_bits(slot, exponent, position);
    length = bit_length(slot, exponent);
  }
  return square_repeatedly(ring, result, position);
}

template <class S, class Digit>
__device__ Digit power_by_fixed_window(const Montgomery<S>& ring, Digit base, Digit exponent) {
  const S slot = ring.slot();
  const int window = fixed_window_for(slot.bits());
  Digit powers[kMaxTableSize];
  fill_table(ring, powers, 1 << window, ring.one(), base);

  int position = (slot.bits() - 1) / window * window;
  Digit result = powers[window_at(slot, exponent, position, window)];
#pragma unroll 1
  for (position -= window; position >= 0; position -= window) {
    result = square_repeatedly(ring, result, window);
    result = ring.multiply(result, powers[window_at(slot, exponent, position, window)]);
  }
  return result;
}

}  // namespace BIGNUM_NAMESPACE
