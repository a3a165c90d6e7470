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

  /// `value` if it is in the domain, else a member that is like it.
  double admit(double value) const;

  // What follows still has to be admitted.
  /// From a mixture of all the kinds below.
  double sample(Rng& rng) const;
  /// Zeros, NaN, infinities, subnormals, the extremes, and the neighbours of 1.
  double special(Rng& rng) const;
  /// With a uniform exponent.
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

/// Uniform in (-1, 1).
double signed_unit(Rng& rng);

/// Orders floats for shrinking: whole numbers by size, -0, the others by their digits, infinities, NaN.
__uint128_t float_complexity(double value);

/// Simpler values to try in place of `value`, the simplest first.
std::vector<double> simpler_floats(double value);

}  // namespace warpfuzz
