#pragma once

#include <cstdint>
#include <vector>

#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// The values of one precision that a `FloatOptions` allows. Only exact operations make them, so they are the
/// same on every platform.
class FloatDomain {
 public:
  FloatDomain(const FloatOptions& options, bool single_precision);

  /// Returns `value` if it is in the domain, and otherwise a similar value that is.
  double admit(double value) const;

  // The next three functions may return a value outside the domain, so pass their results to `admit`.
  /// Draws from a mixture of distributions, which includes the two below.
  double sample(Rng& rng) const;
  /// Draws a zero, NaN, an infinity, a subnormal, an extreme or a neighbour of 1.
  double special(Rng& rng) const;
  /// Draws a value whose exponent is uniformly distributed.
  double any_scale(Rng& rng) const;

  int min_exponent() const;
  int max_exponent() const;

 private:
  double round(double value) const;

  FloatOptions options_;
  bool single_precision_;
  double least_normal_;
  double least_;
  double greatest_;
};

/// Draws uniformly from (-1, 1).
double signed_unit(Rng& rng);

/// Ranks a float for shrinking. Whole numbers come first, by size; then -0; then the other finite values, by
/// their digits; then the infinities and NaN.
__uint128_t float_complexity(double value);

/// Simpler values to try in place of `value`, the simplest first.
std::vector<double> simpler_floats(double value);

}  // namespace warpfuzz
