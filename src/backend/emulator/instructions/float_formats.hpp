#pragma once

#include <algorithm>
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

/// Gives the format of a type, or of one element if the type is packed.
FloatFormat format_of(ptx::Type type);

/// Exact. Bits above the format's are ignored.
double widen(uint32_t bits, FloatFormat format);
uint32_t narrow(double value, FloatFormat format, Rounding rounding = Rounding::NearestEven);

/// Zero if `value` lies below the normal range even when rounded to the format's full precision.
double flushed_result(double value, FloatFormat format, Rounding rounding);

double widen_e4m3(uint32_t bits);
/// To nearest, and what is too large becomes the largest number.
uint32_t narrow_e4m3(double value);

/// Turns a value that was rounded to nearest into one rounded to odd. Only the sign of `error`, the exact
/// value less `nearest`, matters.
template <class Bits, class Float>
Float made_odd(Float nearest, Float error) {
  const auto bits = std::bit_cast<Bits>(nearest);
  const Bits toward_zero = (bits ^ std::bit_cast<Bits>(error)) >> (8 * sizeof(Bits) - 1);
  const Bits inexact = (std::abs(error) > 0 ? ~Bits{0} : 0) & (std::abs(nearest) < INFINITY ? ~Bits{0} : 0);
  return std::bit_cast<Float>(bits ^ ((bits ^ ((bits - toward_zero) | 1)) & inexact));
}
/// `a + b`, rounded to odd, so that narrowing it rounds just once.
inline double add_to_odd(double a, double b) {
  const double sum = a + b;
  const double b_part = sum - a;
  return made_odd<uint64_t>(sum, (a - (sum - b_part)) + (b - b_part));
}
inline float narrow_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  // Scaled, so that no error is too small for a float.
  return made_odd<uint32_t>(nearest, static_cast<float>((value - nearest) * 0x1p200));
}

/// `widen` and `narrow` to nearest for the 16-bit formats, in a form that vectorises.
template <ptx::Type Half>
float widen_half(uint32_t bits) {
  if constexpr (Half == ptx::Type::BF16) return std::bit_cast<float>(bits << 16);
  const uint32_t magnitude = bits & 0x7fff;
  const uint32_t normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 0x70000000 : 0x38000000);
  const float subnormal = static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F;
  const uint32_t is_subnormal = magnitude < 0x400 ? ~0U : 0;
  return std::bit_cast<float>((bits & 0x8000) << 16 | (normal & ~is_subnormal) |
                              (std::bit_cast<uint32_t>(subnormal) & is_subnormal));
}
template <ptx::Type Half>
uint32_t narrow_to_half(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffff;
  uint32_t narrowed = (magnitude + 0x7fff + (magnitude >> 16 & 1)) >> 16;
  if constexpr (Half == ptx::Type::F16) {
    const uint32_t normal = std::min((magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13, 0x7c00U);
    // The last place of 0.5 is worth as much as that of a subnormal half, so the sum rounds as it should.
    const uint32_t subnormal =
        std::bit_cast<uint32_t>(std::abs(value) + 0.5F) - std::bit_cast<uint32_t>(0.5F);
    const uint32_t is_subnormal = magnitude < 0x38800000 ? ~0U : 0;
    narrowed = (normal & ~is_subnormal) | (subnormal & is_subnormal);
  }
  return magnitude > 0x7f800000 ? 0x7fff : (bits >> 16 & 0x8000) | narrowed;
}

/// Of a whole number below 2^51, in two's complement. Unlike a cast, it vectorises and is never undefined.
inline uint32_t low_word_of(double whole) {
  return static_cast<uint32_t>(std::bit_cast<uint64_t>(whole + 0x1.8p52));
}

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
