#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "ptx/types.hpp"

namespace warpfuzz::emulator {

/// In the order of the modifiers rn, rz, rm, rp, rna.
enum class Rounding : uint8_t { NearestEven, TowardZero, Down, Up, NearestAway };

/// An IEEE-style binary format that is narrower than `double`.
struct FloatFormat {
  uint32_t exponent_bits;
  uint32_t fraction_bits;

  uint32_t sign_bit() const { return 1U << (exponent_bits + fraction_bits); }
  uint32_t infinity() const { return ((1U << exponent_bits) - 1) << fraction_bits; }
  /// What the hardware gives for every NaN result.
  uint32_t nan() const { return sign_bit() - 1; }
  uint32_t flushed(uint32_t bits) const { return (bits & infinity()) == 0 ? bits & sign_bit() : bits; }
};

inline constexpr FloatFormat kE5M2{5, 2};
/// It has no infinity, and one NaN: its other patterns with the largest exponent are numbers, up to 448.
inline constexpr FloatFormat kE4M3{4, 3};

/// Of one element, for a packed type.
FloatFormat format_of(ptx::Type type);

/// Exact. Bits above the format's are ignored.
double widen(uint32_t bits, FloatFormat format);
uint32_t narrow(double value, FloatFormat format, Rounding rounding = Rounding::NearestEven);

/// Zero if `value` lies below the normal range even when rounded to the format's full precision.
double flushed_result(double value, FloatFormat format, Rounding rounding);

double widen_e4m3(uint32_t bits);
/// To nearest, and what is too large becomes the largest number.
uint32_t narrow_e4m3(double value);

/// `a + b`, rounded to odd, so that narrowing it rounds just once.
double add_to_odd(double a, double b);

inline float flush_subnormal(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::bit_cast<float>((bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits);
}

/// Single-precision results carry no NaN payload, unlike double-precision ones.
inline float canonical(float value) { return std::isnan(value) ? std::bit_cast<float>(0x7fffffff) : value; }
inline double canonical(double value) { return value; }

/// NaN and -0 become +0.
template <class T>
T saturate(T value) {
  return value > 0 ? (value < 1 ? value : 1) : 0;
}

/// A NaN loses to a number, and -0 is less than +0.
template <class T>
T float_minimum(T a, T b) {
  const bool b_is_negative = std::copysign(T{1}, b) < 0;
  return canonical(std::isnan(a) | (b < a) | ((a == b) & b_is_negative) ? b : a);
}
template <class T>
T float_maximum(T a, T b) {
  const bool b_is_positive = std::copysign(T{1}, b) > 0;
  return canonical(std::isnan(a) | (b > a) | ((a == b) & b_is_positive) ? b : a);
}

}  // namespace warpfuzz::emulator
