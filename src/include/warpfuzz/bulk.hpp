#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>
#include <type_traits>
#include <vector>

#include "warpfuzz/case.hpp"
#include "warpfuzz/detail/halves.hpp"

/// Bulk data is drawn as a pattern, a seed and a few overridden elements, so it shrinks in few steps whatever
/// its size. The simplest data is all zeros, and then all ones. Each generator adds what it made to a
/// finding's description of the input.
namespace warpfuzz {
namespace detail {

template <typename T>
std::vector<T> draw_reals(Case& c, std::string_view label, size_t count, const FloatOptions& options);
std::vector<uint16_t> draw_halves(Case& c, std::string_view label, size_t count, const FloatOptions& options,
                                  HalfFormat format);

}  // namespace detail

/// Draws `count` values of `float`, `double`, `__half` or `__nv_bfloat16`. The patterns are a constant, a
/// ramp, small whole numbers, uniform in (-1, 1), one scale, all scales, cancelling pairs, sparse, and
/// special values.
template <typename T>
std::vector<T> draw_floats(Case& c, std::string_view label, size_t count, const FloatOptions& options = {}) {
  if constexpr (detail::kIsHalf<T>) {
    const std::vector<uint16_t> bits = detail::draw_halves(c, label, count, options, detail::kHalfFormat<T>);
    std::vector<T> values(count);
    if (count != 0) std::memcpy(static_cast<void*>(values.data()), bits.data(), count * sizeof(T));
    return values;
  } else {
    static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                  "draw_floats makes float, double, __half or __nv_bfloat16");
    return detail::draw_reals<T>(c, label, count, options);
  }
}

/// Draws `count` values in [min, max], of `char` or one of `int8_t` to `uint64_t`. The patterns are a
/// constant, a ramp, uniform, edge values, few distinct values, and sorted either way.
template <typename T>
std::vector<T> draw_integers(Case& c, std::string_view label, size_t count,
                             T min = std::numeric_limits<T>::min(), T max = std::numeric_limits<T>::max());

}  // namespace warpfuzz
