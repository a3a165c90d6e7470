#include "warpfuzz/oracles/enclosure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "oracles/sums.hpp"

namespace warpfuzz::oracles {

void Enclosure::include(Real value) {
  if (std::isnan(value)) {
    nan_ = true;
  } else if (std::isinf(value)) {
    (value > 0 ? plus_infinity_ : minus_infinity_) = true;
  } else {
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }
}

bool Enclosure::contains(Real value) const {
  if (std::isnan(value)) return nan_;
  if (std::isinf(value)) return value > 0 ? plus_infinity_ : minus_infinity_;
  return low_ <= value && value <= high_;
}

template <class Visit>
void Enclosure::for_each_extreme(Visit visit) const {
  if (low_ <= high_) visit(low_);
  if (low_ < high_) visit(high_);
  if (low_ < 0 && 0 < high_) visit(Real{0});
  if (nan_) visit(std::numeric_limits<Real>::quiet_NaN());
  if (plus_infinity_) visit(kInfinity);
  if (minus_infinity_) visit(-kInfinity);
}

Enclosure Enclosure::map(const std::function<Real(Real)>& function) const {
  Enclosure image;
  for_each_extreme([&](Real value) { image.include(function(value)); });
  return image;
}

Enclosure Enclosure::widened(ErrorBound error, const Format& format) const {
  Enclosure wider = *this;
  if (low_ > high_) return wider;
  wider.include(low_ - (std::abs(low_) * error.relative + error.absolute));
  wider.include(high_ + (std::abs(high_) * error.relative + error.absolute));
  if (wider.high_ > format.largest) wider.include(kInfinity);
  if (wider.low_ < -format.largest) wider.include(-kInfinity);
  return wider;
}

Enclosure operator+(const Enclosure& a, const Enclosure& b) {
  Enclosure sum;
  a.for_each_extreme([&](Real x) { b.for_each_extreme([&](Real y) { sum.include(x + y); }); });
  return sum;
}

Enclosure operator|(Enclosure a, const Enclosure& b) {
  b.for_each_extreme([&](Real value) { a.include(value); });
  return a;
}

std::string Enclosure::text() const {
  std::string text;
  const auto offer = [&](const std::string& option) { text += (text.empty() ? "" : " or ") + option; };
  if (low_ == high_) offer(fmt::format("{:.17g}", low_));
  if (low_ < high_) offer(fmt::format("[{:.17g}, {:.17g}]", low_, high_));
  if (plus_infinity_) offer("inf");
  if (minus_infinity_) offer("-inf");
  if (nan_) offer("nan");
  return text;
}

namespace {

/// No partial sum is further than this from its true value, unless it overflows.
Real sum_error_bound(const SumFacts& facts, ErrorBound term_error, const Format& format) {
  const Real magnitude = facts.positive - facts.negative;
  if (facts.nonzero == 0) return 0;
  if (facts.exact_whole_numbers && magnitude <= std::ldexp(Real{1}, format.digits)) return 0;

  const auto terms = static_cast<Real>(facts.nonzero);
  const Real growth = std::expm1((terms - 1) * format.unit_roundoff);
  const Real in_terms = magnitude * term_error.relative + terms * term_error.absolute;
  return magnitude * growth + in_terms * (1 + growth);
}

}  // namespace

Enclosure enclose_sum(const SumFacts& facts, ErrorBound term_error, const Format& format) {
  constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  const Real bound = sum_error_bound(facts, term_error, format);
  Enclosure sum(facts.positive + facts.negative - bound);
  sum.include(facts.positive + facts.negative + bound);

  // Some order adds all the terms of one sign first. An infinity then stays, or meets its opposite.
  const bool overflows_up = facts.positive > 0 && facts.positive + bound > format.largest;
  const bool overflows_down = facts.negative < 0 && facts.negative - bound < -format.largest;
  if (overflows_up) sum.include(kInfinity);
  if (overflows_down) sum.include(-kInfinity);
  if (overflows_up && overflows_down) sum.include(std::numeric_limits<Real>::quiet_NaN());
  return sum + Enclosure(facts.special);
}

}  // namespace warpfuzz::oracles
