#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "warpfuzz/compare.hpp"

/// Tolerances from rounding-error bounds. docs/internals/families/dense.md has the derivations. Link
/// `warpfuzz::oracle_eigen`.
namespace warpfuzz::oracles {

using Real = long double;
static_assert(std::numeric_limits<Real>::digits >= 64, "the oracles need a type that is wider than double");

/// A computed x is within `relative * |x| + absolute` of the true x.
struct ErrorBound {
  Real relative = 0;
  Real absolute = 0;
};

/// The floating-point type that a kernel computes in.
struct Format {
  int digits;
  Real unit_roundoff;  ///< It is raised a little, to cover the oracle's own roundings.
  Real largest;
  Real smallest_normal;
  Real smallest;

  /// `T` is `float`, `double`, `__half` or `__nv_bfloat16`.
  template <class T>
  static constexpr Format of() {
    constexpr Real kMargin = 4 * std::numeric_limits<Real>::epsilon();
    if constexpr (detail::kIsHalf<T>) {
      constexpr detail::HalfFormat kHalf = detail::kHalfFormat<T>;
      return {kHalf.digits, kHalf.epsilon() / 2 + kMargin, kHalf.largest(), kHalf.smallest_normal(),
              kHalf.smallest()};
    } else {
      static_assert(std::is_floating_point_v<T>, "the error bounds are for floating-point types");
      using Limits = std::numeric_limits<T>;
      return {Limits::digits, Real{Limits::epsilon()} / 2 + kMargin, Limits::max(), Limits::min(),
              Limits::denorm_min()};
    }
  }

  ErrorBound rounding() const { return {unit_roundoff, smallest}; }
  ErrorBound ulps(int count) const { return {2 * count * unit_roundoff, count * smallest}; }
};

/// The results that a correct kernel may give: an interval of numbers, and perhaps NaN, +infinity or
/// -infinity. The two zeros count as one number.
class Enclosure {
 public:
  /// Makes an enclosure that holds no value.
  Enclosure() = default;
  explicit Enclosure(Real value) { include(value); }

  /// Grows to hold `value`, which may be NaN or infinite.
  void include(Real value);
  bool contains(Real value) const;

  /// Encloses the results of `function` on these values. It must be monotonic on each side of zero.
  Enclosure map(const std::function<Real(Real)>& function) const;
  /// Allows for an inexact operation, and so for overflow. Numbers beyond the format's range stay, since a
  /// fused operation can bring them back.
  Enclosure widened(ErrorBound error, const Format& format) const;

  friend Enclosure operator+(const Enclosure& a, const Enclosure& b);
  friend Enclosure operator|(Enclosure a, const Enclosure& b);

  /// Such as "2" or "[0.99999994, 1.00000006] or inf".
  std::string text() const;

 private:
  static constexpr Real kInfinity = std::numeric_limits<Real>::infinity();

  /// Calls `visit` on the interval's ends, on zero if that is inside, and on each special value held.
  template <class Visit>
  void for_each_extreme(Visit visit) const;

  Real low_ = kInfinity;
  Real high_ = -kInfinity;
  bool nan_ = false;
  bool plus_infinity_ = false;
  bool minus_infinity_ = false;
};

}  // namespace warpfuzz::oracles

namespace warpfuzz {

/// Expects each element of `actual` to lie in its enclosure. For 16-bit floats, the enclosures are widened by
/// one rounding to that type.
template <typename Actual>
bool expect_within(Case& c, std::string_view label, const std::vector<oracles::Enclosure>& allowed,
                   const Actual& actual, Place place = Place::here()) {
  using Element = std::decay_t<decltype(detail::raw_element(actual, 0))>;
  const auto enclosure = [&](size_t i) -> decltype(auto) {
    if constexpr (detail::kIsHalf<Element>) {
      constexpr oracles::Format kFormat = oracles::Format::of<Element>();
      return allowed[i].widened(kFormat.rounding(), kFormat);
    } else {
      return allowed[i];
    }
  };
  return detail::compare(
      c, label, allowed, actual, [&](size_t i) { return enclosure(i).contains(detail::element(actual, i)); },
      [&](size_t i) { return enclosure(i).text(); }, place);
}

}  // namespace warpfuzz
