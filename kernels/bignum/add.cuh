#pragma once

#include "bignum/slot.cuh"

// Sums, comparisons and shifts: a fixed number of ballots or shuffles whatever the width.
namespace BIGNUM_NAMESPACE {

template <class Digit>
struct Carried {
  Digit digit;
  bool carry;  ///< Or borrow, out of the whole number.
};

/// Bit i says whether a carry enters digit i, and bit `width` whether one leaves the number. One addition on
/// the ballots sends every carry through the run of digits that pass it on.
template <class S>
__device__ uint64_t resolve_carries(S slot, bool generates, bool passes_on, bool carry_in) {
  const uint64_t generated = uint64_t{slot.ballot(generates)} << 1 | carry_in;
  const uint64_t passing = slot.ballot(passes_on);
  return (generated + passing) ^ passing;
}

template <class S, class Digit>
__device__ Carried<Digit> add_with_carry(S slot, Digit a, Digit b, bool carry_in = false) {
  const Digit sum = a + b;
#ifdef PLANT_DROPPED_CARRY
  const bool passes_on = false;
#else
  const bool passes_on = sum == ~Digit{0};
#endif
  const uint64_t carries = resolve_carries(slot, sum < a, passes_on, carry_in);
  return {sum + static_cast<Digit>(carries >> slot.lane() & 1), carries >> slot.width() != 0};
}

template <class S, class Digit>
__device__ Carried<Digit> subtract_with_borrow(S slot, Digit a, Digit b) {
  const uint64_t borrows = resolve_carries(slot, a < b, a == b, false);
  return {a - b - static_cast<Digit>(borrows >> slot.lane() & 1), borrows >> slot.width() != 0};
}

/// Sums and differences modulo R, and modulo R^2 for double-width numbers.
template <class S, class Digit>
__device__ Digit plus(S slot, Digit a, Digit b) {
  return add_with_carry(slot, a, b).digit;
}

template <class S, class Digit>
__device__ Wide<Digit> plus(S slot, Wide<Digit> a, Wide<Digit> b) {
  const Carried<Digit> low = add_with_carry(slot, a.low, b.low);
  return {low.digit, add_with_carry(slot, a.high, b.high, low.carry).digit};
}

template <class S, class Digit>
__device__ Digit minus(S slot, Digit a, Digit b) {
  return subtract_with_borrow(slot, a, b).digit;
}

/// The highest digit that differs decides, and so does the larger ballot.
template <class S, class Digit>
__device__ int sign_of_difference(S slot, Digit a, Digit b) {
  const uint32_t above = slot.ballot(a > b);
  const uint32_t below = slot.ballot(a < b);
  return (above > below) - (above < below);
}

template <class S, class Digit>
__device__ bool is_zero([[maybe_unused]] S slot, Digit a) {
#ifdef PLANT_DIGIT_ZERO_TEST
  return a == 0;
#else
  return slot.ballot(a != 0) == 0;
#endif
}

template <class S, class Digit>
__device__ int bit_length(S slot, Digit a) {
  const int top_lane = 31 - leading_zeros(slot.ballot(a != 0) | 1);
  return (top_lane + 1) * kDigitBits<Digit> - slot.from_lane(leading_zeros(a), top_lane);
}

/// A digit's worth of the bits of `a` from `position` up. Lanes may ask for different positions, and bits
/// outside the number, on either side, are 0.
template <class S, class Digit>
__device__ Digit bits_from(S slot, Digit a, int position) {
  const int offset = position & (kDigitBits<Digit> - 1);
  const int source = (position - offset) / kDigitBits<Digit>;
  const Digit low = slot.from_lane_or_zero(a, source);
  const Digit high = slot.from_lane_or_zero(a, source + 1);
  return low >> offset | high << 1 << (kDigitBits<Digit> - 1 - offset);
}

/// floor(a * 2^distance) mod R, so a negative distance shifts right.
template <class S, class Digit>
__device__ Digit shifted(S slot, Digit a, int distance) {
  return bits_from(slot, a, slot.lane() * kDigitBits<Digit> - distance);
}

/// a * 2^distance mod R^2, for a distance up to the slot's bits.
template <class S, class Digit>
__device__ Wide<Digit> shifted(S slot, Wide<Digit> a, int distance) {
  const Digit spill = shifted(slot, a.low, distance - slot.bits());
  return {shifted(slot, a.low, distance), shifted(slot, a.high, distance) | spill};
}

}  // namespace BIGNUM_NAMESPACE
