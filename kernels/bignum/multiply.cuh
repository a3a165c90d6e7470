#pragma once

#include "bignum/add.cuh"

namespace BIGNUM_NAMESPACE {

/// A product whose high half is still `high + carry`.
template <class Digit>
struct UnresolvedProduct {
  Digit low;
  Digit high;
  Digit carry;
};

/// Round i adds a * (digit i of b), retires the lowest digit and moves the rest down a lane. A carry stays
/// in its lane, which after the move is the right place for it.
template <class S, class Digit>
__device__ UnresolvedProduct<Digit> multiply_rounds(S slot, Digit a, Digit b) {
  UnresolvedProduct<Digit> product{};
#pragma unroll 1
  for (int i = 0; i < slot.width(); ++i) {
    const Wide<Digit> step = multiply_add(a, slot.from_lane(b, i), product.high, product.carry);
    const Digit retired = slot.from_lane(step.low, 0);
    if (slot.lane() == i) product.low = retired;
    product.high = slot.from_lane_or_zero(step.low, slot.lane() + 1);
    product.carry = step.high;
  }
  return product;
}

template <class S, class Digit>
__device__ Digit low_product(S slot, Digit a, Digit b) {
  return multiply_rounds(slot, a, b).low;
}

template <class S, class Digit>
__device__ Wide<Digit> wide_product(S slot, Digit a, Digit b) {
  const UnresolvedProduct<Digit> product = multiply_rounds(slot, a, b);
  return {product.low, plus(slot, product.high, product.carry)};
}

/// A sum of digit products, three digits long.
template <class Digit>
struct Column {
  Digit digits[3];

  __device__ void add_product(Digit a, Digit b) {
    const Wide<Digit> product = multiply_add(a, b, digits[0]);
    digits[0] = product.low;
    digits[1] += product.high;
    digits[2] += digits[1] < product.high;
  }
};

/// The sum of a[i] * a[j] * B^(i + j) over i < j, in width / 2 rounds. Lane k takes the pairs of column k,
/// from the middle outwards, and when i wraps round, those of column k + width.
template <class S, class Digit>
__device__ Wide<Digit> cross_products(S slot, Digit a) {
  Column<Digit> low{};
  Column<Digit> running{};
#pragma unroll 1
  for (int round = 0; round < slot.width() / 2; ++round) {
    const int i = (slot.lane() + 1) / 2 - 1 - round;
    const int j = slot.lane() - i;
    const Digit left = slot.from_lane(a, i);
    running.add_product(j == i + slot.width() ? 0 : left, slot.from_lane(a, j));
    if (i == 0) {
      low = running;
      running = {};
    }
  }
  // Digit k of a column belongs k lanes further up.
  Wide<Digit> total{low.digits[0], running.digits[0]};
#pragma unroll
  for (int k = 1; k < 3; ++k) {
    const Digit from_low = slot.from_lane(low.digits[k], slot.lane() - k);
    const Digit from_high = slot.from_lane(running.digits[k], slot.lane() - k);
    total = plus(slot, total, slot.lane() < k ? Wide<Digit>{0, from_low} : Wide<Digit>{from_low, from_high});
  }
  return total;
}

/// Digit `index` of the sum of a[i]^2 * B^(2i).
template <class S, class Digit>
__device__ Digit diagonal_digit(S slot, Digit a, int index) {
  const Digit digit = slot.from_lane(a, index / 2);
  const Wide<Digit> square = multiply_add(digit, digit);
  return index % 2 == 0 ? square.low : square.high;
}

template <class S, class Digit>
__device__ Wide<Digit> wide_square(S slot, Digit a) {
  // In a narrow slot the extra sums cost more than the rounds that they save.
  if (slot.width() < 16) return wide_product(slot, a, a);
  const Wide<Digit> cross = cross_products(slot, a);
  const Wide<Digit> diagonal{diagonal_digit(slot, a, slot.lane()),
                             diagonal_digit(slot, a, slot.lane() + slot.width())};
  return plus(slot, plus(slot, cross, cross), diagonal);
}

/// 1 / odd mod R. Each Newton step doubles the number of right digits.
template <class S, class Digit>
__device__ Digit inverse_modulo_r(S slot, Digit odd) {
  Digit inverse = slot.small(inverse_of_digit(odd));
#pragma unroll 1
  for (int digits = 1; digits < slot.width(); digits *= 2) {
    inverse = low_product(slot, inverse, minus(slot, slot.small(2), low_product(slot, odd, inverse)));
  }
  return inverse;
}

}  // namespace BIGNUM_NAMESPACE
