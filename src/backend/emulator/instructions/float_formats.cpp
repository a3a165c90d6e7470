#include "backend/emulator/instructions/float_formats.hpp"

#include <algorithm>

#include "backend/emulator/lanes.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr int kDoubleFractionBits = 52;
constexpr int kDoubleBias = 1023;

int bias_of(FloatFormat format) { return (1 << (format.exponent_bits - 1)) - 1; }

double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + kDoubleBias) << kDoubleFractionBits);
}

/// Whether the magnitude goes up, given the `dropped` bits and what half a unit would be.
bool rounds_away(Rounding rounding, bool negative, bool odd, uint64_t dropped, uint64_t half) {
  switch (rounding) {
    case Rounding::NearestEven: return dropped > half || (dropped == half && odd);
    case Rounding::NearestAway: return dropped >= half;
    case Rounding::TowardZero: return false;
    default: return dropped != 0 && negative == (rounding == Rounding::Down);
  }
}

}  // namespace

FloatFormat format_of(ptx::Type type) {
  switch (type) {
    case ptx::Type::F16:
    case ptx::Type::F16x2: return {5, 10};
    case ptx::Type::BF16:
    case ptx::Type::BF16x2: return {8, 7};
    case ptx::Type::TF32: return {8, 10};
    default: return {8, 23};
  }
}

double widen(uint32_t bits, FloatFormat format) {
  const uint32_t fraction = bits & low_bits(format.fraction_bits);
  const auto exponent = static_cast<int>((bits & format.infinity()) >> format.fraction_bits);
  double magnitude = fraction == 0 ? INFINITY : NAN;
  if ((bits & format.infinity()) != format.infinity()) {
    const uint32_t significand = fraction | (exponent != 0 ? 1U << format.fraction_bits : 0);
    magnitude = significand * power_of_two(std::max(exponent, 1) - bias_of(format) -
                                           static_cast<int>(format.fraction_bits));
  }
  return (bits & format.sign_bit()) != 0 ? -magnitude : magnitude;
}

uint32_t narrow(double value, FloatFormat format, Rounding rounding) {
  if (std::isnan(value)) return format.nan();
  const bool negative = std::signbit(value);
  const uint32_t sign = negative ? format.sign_bit() : 0;
  if (std::isinf(value)) return sign | format.infinity();
  const auto bits = std::bit_cast<uint64_t>(std::abs(value));
  const auto stored_exponent = static_cast<int>(bits >> kDoubleFractionBits);
  const uint64_t significand = (bits & low_bits(kDoubleFractionBits)) |
                               (stored_exponent != 0 ? uint64_t{1} << kDoubleFractionBits : 0);
  const int exponent = stored_exponent - kDoubleBias + bias_of(format);
  const int shift =
      std::min(kDoubleFractionBits - static_cast<int>(format.fraction_bits) + std::max(1 - exponent, 0), 62);
  // The leading bit adds one to the exponent field, and so does a carry out of the fraction.
  uint64_t result =
      (static_cast<uint64_t>(std::max(exponent - 1, 0)) << format.fraction_bits) + (significand >> shift);
  result += rounds_away(rounding, negative, (result & 1) != 0, significand & low_bits(shift),
                        uint64_t{1} << (shift - 1))
                ? 1
                : 0;
  const uint32_t largest = format.infinity() - (rounds_away(rounding, negative, true, 1, 1) ? 0 : 1);
  return sign | static_cast<uint32_t>(std::min<uint64_t>(result, largest));
}

double flushed_result(double value, FloatFormat format, Rounding rounding) {
  const uint32_t twice = narrow(2 * value, format, rounding) & ~format.sign_bit();
  return twice < 2U << format.fraction_bits ? std::copysign(0.0, value) : value;
}

// Halving a large value moves it down one exponent, to where the usual rules hold.
double widen_e4m3(uint32_t bits) {
  if ((bits & kE4M3.nan()) == kE4M3.nan()) return NAN;
  if ((bits & kE4M3.infinity()) != kE4M3.infinity()) return widen(bits, kE4M3);
  return 2 * widen(bits - (1U << kE4M3.fraction_bits), kE4M3);
}

uint32_t narrow_e4m3(double value) {
  if (std::isnan(value) || std::abs(value) < 128) return narrow(value, kE4M3);
  return narrow(std::clamp(value, -448.0, 448.0) / 2, kE4M3) + (1U << kE4M3.fraction_bits);
}

}  // namespace warpfuzz::emulator
