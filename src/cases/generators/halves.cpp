#include "cases/generators/halves.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace warpfuzz {
namespace {

using detail::HalfFormat;

constexpr uint16_t kSignBit = 0x8000;

/// How many values each exponent has.
int values_per_exponent(HalfFormat format) { return 1 << (format.digits - 1); }

int infinity_bits(HalfFormat format) { return kSignBit - values_per_exponent(format); }

/// Zero and the subnormals count as having the least exponent.
int exponent_of(double value, HalfFormat format) {
  return std::ilogb(std::max(std::abs(value), format.smallest_normal()));
}

/// The distance between neighbouring values near a finite `value`.
double spacing(double value, HalfFormat format) {
  return std::ldexp(1.0, exponent_of(value, format) + 1 - format.digits);
}

}  // namespace

FloatOptions narrowed(FloatOptions options, HalfFormat format) {
  const double smallest = options.subnormals ? format.smallest() : format.smallest_normal();
  const double low = std::clamp(options.min_magnitude, smallest, format.largest());
  const double high = std::clamp(options.max_magnitude, 0.0, format.largest());
  options.min_magnitude = std::ceil(low / spacing(low, format)) * spacing(low, format);
  options.max_magnitude = std::floor(high / spacing(high, format)) * spacing(high, format);
  return options;
}

float round_to_half(float value, HalfFormat format) {
  if (!std::isfinite(value)) return value;
  const double step = spacing(value, format);
  return static_cast<float>(std::nearbyint(value / step) * step);
}

uint16_t encode_half(float value, HalfFormat format) {
  const int sign = std::signbit(value) ? kSignBit : 0;
  if (std::isnan(value)) return static_cast<uint16_t>(kSignBit - 1);
  if (std::isinf(value)) return static_cast<uint16_t>(sign | infinity_bits(format));
  // A normal value's hidden bit carries into the exponent's field.
  const int below = (exponent_of(value, format) - format.min_exponent()) * values_per_exponent(format);
  return static_cast<uint16_t>(sign | (below + static_cast<int>(std::abs(value) / spacing(value, format))));
}

float HalfFormat::decode(const void* bits) const {
  uint16_t word = 0;
  std::memcpy(&word, bits, sizeof word);
  const int rest = word & (kSignBit - 1);
  const float sign = word == rest ? 1 : -1;
  if (rest >= infinity_bits(*this)) return rest == infinity_bits(*this) ? sign * INFINITY : NAN;
  const int steps = std::max(rest / values_per_exponent(*this) - 1, 0);
  const int significand = rest - steps * values_per_exponent(*this);
  return sign * std::ldexp(static_cast<float>(significand), min_exponent() + steps + 1 - digits);
}

}  // namespace warpfuzz
