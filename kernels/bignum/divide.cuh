#pragma once

#include "bignum/add.cuh"

namespace BIGNUM_NAMESPACE {

template <class Digit>
struct Division {
  Digit quotient;
  Digit remainder;
};

/// One step of schoolbook division: (remainder * B + next) / divisor, for a remainder below the divisor and
/// a divisor with its top bit set. Every lane gets the one digit of the quotient.
template <class S, class Digit>
__device__ Division<Digit> divide_step(S slot, Digit remainder, Digit next, Digit divisor, Digit reciprocal) {
  const int top = slot.width() - 1;
  const Digit dividend = slot.from_lane_or_zero(remainder, slot.lane() - 1) | slot.small(next);
  const Wide<Digit> leading{slot.from_lane(dividend, top), slot.from_lane(remainder, top)};
  Digit quotient = divide_digits(leading, slot.from_lane(divisor, top), reciprocal);

  const Wide<Digit> product = multiply_add(divisor, quotient);
  const Carried<Digit> partly = subtract_with_borrow(slot, dividend, product.low);
  Carried<Digit> rest =
      subtract_with_borrow(slot, partly.digit, slot.from_lane_or_zero(product.high, slot.lane() - 1));
  Digit overdrawn = leading.high - slot.from_lane(product.high, top) - partly.carry - rest.carry;

  // The estimate is never too small and at most 2 too large (Knuth, volume 2, 4.3.1, theorem B).
#pragma unroll 1
  for (int corrections = 0; corrections < 2 && overdrawn != 0; ++corrections) {
    rest = add_with_carry(slot, rest.digit, divisor);
    overdrawn += rest.carry;
    --quotient;
  }
  return {quotient, rest.digit};
}

/// The dividend's high half must be below the divisor, so that the quotient fits.
template <class S, class Digit>
__device__ __noinline__ Division<Digit> divide_wide(S slot, Wide<Digit> dividend, Digit divisor) {
  const int scale = slot.bits() - bit_length(slot, divisor);
  divisor = shifted(slot, divisor, scale);
  dividend = shifted(slot, dividend, scale);
  const Digit reciprocal = reciprocal_of(slot.from_lane(divisor, slot.width() - 1));

  Digit quotient = 0;
  Digit remainder = dividend.high;
#pragma unroll 1
  for (int i = slot.width() - 1; i >= 0; --i) {
    const Division<Digit> step =
        divide_step(slot, remainder, slot.from_lane(dividend.low, i), divisor, reciprocal);
    if (slot.lane() == i) quotient = step.quotient;
    remainder = step.remainder;
  }
  return {quotient, shifted(slot, remainder, -scale)};
}

}  // namespace BIGNUM_NAMESPACE
