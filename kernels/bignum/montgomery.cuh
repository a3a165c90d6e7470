#pragma once

#include "bignum/divide.cuh"
#include "bignum/multiply.cuh"

namespace BIGNUM_NAMESPACE {

/// Whether `m` is odd and above 1, as everything in this file needs.
template <class S, class Digit>
__device__ bool is_montgomery_modulus(S slot, Digit m) {
  return slot.from_lane(m, 0) % 2 == 1 && sign_of_difference(slot, m, slot.small(1)) > 0;
}

/// `value` mod m, for a value below 2m.
template <class S, class Digit>
__device__ Digit reduce_once(S slot, Carried<Digit> value, Digit m) {
  const Carried<Digit> reduced = subtract_with_borrow(slot, value.digit, m);
  return value.carry || !reduced.carry ? reduced.digit : value.digit;
}

/// value / R mod m, for a value below m * R.
template <class S, class Digit>
__device__ Digit redc(S slot, Wide<Digit> value, Digit m) {
  const Digit negated_inverse = minus(slot, Digit{0}, inverse_modulo_r(slot, m));
  const Wide<Digit> multiple = wide_product(slot, low_product(slot, value.low, negated_inverse), m);
  const bool carry = add_with_carry(slot, value.low, multiple.low).carry;
  return reduce_once(slot, add_with_carry(slot, value.high, multiple.high, carry), m);
}

/// a * b / R mod m, for a * b below m * R. Each round adds a * (one digit of b), then the multiple of m that
/// clears the lowest digit, and moves down a lane. The two products keep a carry each, so neither overflows.
template <class S, class Digit>
__device__ Digit cios(S slot, Digit a, Digit b, Digit m, Digit negated_digit_inverse) {
  Digit total = 0;
  Wide<Digit> product{};
  Wide<Digit> cleared{};
#pragma unroll 2
  for (int i = 0; i < slot.width(); ++i) {
    product = multiply_add(a, slot.from_lane(b, i), total, product.high);
    const Digit multiple = slot.from_lane((product.low + cleared.high) * negated_digit_inverse, 0);
    cleared = multiply_add(m, multiple, product.low, cleared.high);
    // The top lane wraps round to the digit that has just been cleared, and so reads 0.
    total = slot.from_lane(cleared.low, slot.lane() + 1);
  }
  const Carried<Digit> partly = add_with_carry(slot, total, product.high);
  const Carried<Digit> sum = add_with_carry(slot, partly.digit, cleared.high);
  return reduce_once(slot, Carried<Digit>{sum.digit, partly.carry || sum.carry}, m);
}

/// Arithmetic modulo m on numbers in Montgomery form, where x is held as x * R mod m.
template <class S>
class Montgomery {
 public:
  using Digit = typename S::Digit;

  __device__ Montgomery(S slot, Digit m)
      : slot_(slot),
        m_(m),
        negated_digit_inverse_(-inverse_of_digit(m)),
        one_(times_r(slot.small(1))),
        r_squared_(times_r(one_)) {}

  __device__ S slot() const { return slot_; }
  __device__ Digit one() const { return one_; }

  /// `plain` need not be below m.
  __device__ Digit to_form(Digit plain) const { return multiply(r_squared_, plain); }
  __device__ Digit from_form(Digit x) const { return multiply(x, slot_.small(1)); }

  /// If `b` is a plain number, of any size, then so is the result.
  __device__ Digit multiply(Digit a, Digit b) const { return cios(slot_, a, b, m_, negated_digit_inverse_); }

 private:
  __device__ Digit times_r(Digit x) const { return divide_wide(slot_, Wide<Digit>{0, x}, m_).remainder; }

  S slot_;
  Digit m_;
  Digit negated_digit_inverse_;  ///< -1 / m mod B, in lane 0.
  Digit one_;
  Digit r_squared_;
};

/// Makes an element-wise function of `Function::of(slot, a, b, m)` that gives 0 where m is unusable.
template <class Function>
struct Modular {
  template <class S>
  __device__ static void apply(S slot, size_t i, const Word* a, const Word* b, const Word* moduli,
                               Word* out) {
    const auto m = slot.load(moduli, i);
    slot.store(out, i,
               is_montgomery_modulus(slot, m) ? Function::of(slot, slot.load(a, i), slot.load(b, i), m) : 0);
  }
};

}  // namespace BIGNUM_NAMESPACE
