#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "warpfuzz/case.hpp"

/// Sizes at which 32 bits run out, and data of such sizes that costs no memory:
///
///     const int64_t n = draw_huge_dimension(c, "n", 1, 2000);
///     const auto x = repeat(draw_floats<float>(c, "x", 61), n);
///     DeviceBuffer<float> device(c, "x", x);
///     launch_twice(device.data(), n);
///     expect_equal(c, "2x", computed(n, [&](size_t i) { return 2 * x[i]; }), device.download());
namespace warpfuzz {

struct HugeLimits {
  /// Each step of the size stands for so many elements, as a row does for its columns.
  int64_t unit = 1;
  /// It limits the size times `unit`. Lower it to what the kernel promises to handle.
  int64_t max_elements = (int64_t{1} << 32) + (int64_t{1} << 28);
  int64_t tile = 32;  ///< It is as for `draw_dimension`.
};

/// Mostly draws as `draw_dimension` does. A few cases get a larger size, at which offsets pass 2^31 or 2^32.
/// From then on their launches run only a few extreme blocks, and comparisons leave out what the others would
/// have written.
int64_t draw_huge_dimension(Case& c, std::string_view label, int64_t min, int64_t max,
                            const HugeLimits& limits = {});

/// A sequence that repeats a few values. Their number is best a prime, so that an index that wraps finds
/// another.
template <typename T>
struct Pattern {
  std::vector<T> period;
  size_t count;

  size_t size() const { return count; }
  const T& operator[](size_t index) const { return period[index % period.size()]; }
};

template <typename T>
Pattern<T> repeat(std::vector<T> period, size_t count) {
  return {std::move(period), count};
}

/// A sequence whose elements are computed only when a comparison needs them.
template <typename Function>
struct Computed {
  size_t count;
  Function function;

  size_t size() const { return count; }
  auto operator[](size_t index) const { return function(index); }
};

template <typename Function>
Computed<Function> computed(size_t count, Function function) {
  return {count, std::move(function)};
}

}  // namespace warpfuzz
