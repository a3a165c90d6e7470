#include "cases/floats.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>

namespace warpfuzz {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

double with_random_sign(Rng& rng, double value) { return rng.chance(0.5) ? -value : value; }

double keep_leading_bits(double value, int bits) {
  return std::bit_cast<double>(std::bit_cast<uint64_t>(value) & (UINT64_MAX << (52 - bits)));
}

}  // namespace

FloatDomain::FloatDomain(const FloatOptions& options, bool single_precision)
    : options_(options),
      single_precision_(single_precision),
      least_normal_(single_precision ? FLT_MIN : DBL_MIN) {
  const double largest = single_precision ? FLT_MAX : DBL_MAX;
  const double smallest = single_precision ? FLT_TRUE_MIN : DBL_TRUE_MIN;
  const double floor =
      std::clamp(options.min_magnitude, options.subnormals ? smallest : least_normal_, largest);
  const double ceiling = std::clamp(options.max_magnitude, 0.0, largest);
  least_ = round(floor);
  greatest_ = round(ceiling);
  if (least_ < floor) least_ = std::nextafter(static_cast<float>(least_), FLT_MAX);
  if (greatest_ > ceiling) greatest_ = std::nextafter(static_cast<float>(greatest_), 0.0F);
}

double FloatDomain::round(double value) const {
  return single_precision_ ? static_cast<float>(value) : value;
}

double FloatDomain::admit(double value) const {
  if (std::isnan(value)) return options_.nan ? kNan : 0;
  double magnitude = std::abs(value);
  if (magnitude != 0 && !(std::isinf(value) && options_.infinities)) {
    magnitude = least_ > greatest_ ? 0 : round(std::clamp(magnitude, least_, greatest_));
  }
  const bool may_be_negative = magnitude == 0 ? options_.negative_zero : options_.negative;
  return may_be_negative ? std::copysign(magnitude, value) : magnitude;
}

int FloatDomain::min_exponent() const { return std::ilogb(least_); }

int FloatDomain::max_exponent() const { return std::ilogb(std::max(least_, greatest_)); }

double FloatDomain::special(Rng& rng) const {
  const double epsilon = single_precision_ ? FLT_EPSILON : DBL_EPSILON;
  const std::array values = {
      0.0,       0.0, kNan,        kInfinity,      least_, least_normal_, least_normal_ * rng.unit(),
      greatest_, 1.0, 1 + epsilon, 1 - epsilon / 2};
  return with_random_sign(rng, values[rng.below(values.size())]);
}

double FloatDomain::any_scale(Rng& rng) const {
  const double fraction = static_cast<double>((uint64_t{1} << 52) | rng.next() >> 12) * 0x1p-52;
  return with_random_sign(
      rng, std::ldexp(fraction, static_cast<int>(rng.between(min_exponent(), max_exponent()))));
}

double FloatDomain::sample(Rng& rng) const {
  const uint64_t kind = rng.below(10);
  if (kind < 4) return special(rng);
  if (kind < 6) return static_cast<double>(rng.between(-10, 10));
  return kind < 8 ? signed_unit(rng) : any_scale(rng);
}

double signed_unit(Rng& rng) { return with_random_sign(rng, rng.unit()); }

__uint128_t float_complexity(double value) {
  const auto rank = [&](uint64_t tier, uint64_t order, uint64_t detail) {
    return __uint128_t{tier << 32 | order} << 64 | detail << 1 | (std::signbit(value) ? 1 : 0);
  };
  const double magnitude = std::abs(value);
  if (std::isnan(value)) return rank(4, 0, 0);
  if (std::isinf(value)) return rank(3, 0, 0);
  if (value == 0) return rank(std::signbit(value) ? 1 : 0, 0, 0);
  if (magnitude < 0x1p53 && magnitude == std::trunc(magnitude))
    return rank(0, 0, static_cast<uint64_t>(magnitude));
  int exponent = 0;
  const auto digits = static_cast<uint64_t>(std::ldexp(std::frexp(magnitude, &exponent), 53));
  return rank(2, static_cast<uint64_t>(53 - std::countr_zero(digits)) << 16 | std::abs(exponent), digits);
}

std::vector<double> simpler_floats(double value) {
  std::vector<double> values = {0, 1, -1, 2, std::abs(value), std::trunc(value), std::trunc(value / 2)};
  if (!std::isfinite(value)) values.insert(values.end(), {std::copysign(DBL_MAX, value), kInfinity});
  if (std::isfinite(value) && value != 0) {
    const int exponent = std::ilogb(value);
    values.push_back(std::ldexp(std::copysign(1.0, value), exponent + 1));
    for (const int bits : {0, 1, 2, 4, 8, 16, 23}) values.push_back(keep_leading_bits(value, bits));
    for (int step = exponent; step != 0; step /= 2) values.push_back(std::ldexp(value, -step));
  }
  std::erase_if(values, [&](double other) { return float_complexity(other) >= float_complexity(value); });
  std::ranges::sort(values, {}, float_complexity);
  return values;
}

}  // namespace warpfuzz
