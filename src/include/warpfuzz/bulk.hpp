#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "warpfuzz/case.hpp"

/// Bulk data is drawn as a pattern, a seed and a few overrides, so it shrinks in few steps whatever its size.
/// Simplest: all zeros, then all ones. Each generator describes what it made.
namespace warpfuzz {

/// `T` is `float` or `double`. Patterns: constant, ramp, small whole numbers, uniform in (-1, 1), one scale,
/// all scales, cancelling pairs, sparse, and special values.
template <typename T>
std::vector<T> draw_floats(Case& c, std::string_view label, size_t count, const FloatOptions& options = {});

/// `T` is one of `int8_t` to `uint64_t`. Patterns: constant, ramp, uniform, edge values, few distinct values,
/// and sorted either way.
template <typename T>
std::vector<T> draw_integers(Case& c, std::string_view label, size_t count,
                             T min = std::numeric_limits<T>::min(), T max = std::numeric_limits<T>::max());

}  // namespace warpfuzz
