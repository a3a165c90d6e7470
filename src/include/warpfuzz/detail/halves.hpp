#pragma once

#include <type_traits>

// These types are only declared, since CUDA's own headers for them are slow to compile, and may have their
// conversions switched off.
struct __half;         // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

/// The 16-bit floats, which warpfuzz handles by their bits.
namespace warpfuzz::detail {

template <typename T>
inline constexpr bool kIsHalf = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

/// An IEEE format of 16 bits.
struct HalfFormat {
  int digits;  ///< The bits of the significand, with the hidden one.

  constexpr int max_exponent() const { return (1 << (15 - digits)) - 1; }
  constexpr int min_exponent() const { return 1 - max_exponent(); }
  constexpr double epsilon() const { return power_of_two(1 - digits); }
  constexpr double largest() const { return (2 - epsilon()) * power_of_two(max_exponent()); }
  constexpr double smallest_normal() const { return power_of_two(min_exponent()); }
  constexpr double smallest() const { return smallest_normal() * epsilon(); }

  float decode(const void* bits) const;

 private:
  static constexpr double power_of_two(int exponent) {
    double power = 1;
    for (; exponent > 0; --exponent) power *= 2;
    for (; exponent < 0; ++exponent) power /= 2;
    return power;
  }
};

template <typename T>
inline constexpr HalfFormat kHalfFormat = {std::is_same_v<T, __half> ? 11 : 8};

/// Converts a 16-bit float to `float`, and returns anything else as it is.
template <typename T>
auto plain_value(const T& value) {
  if constexpr (kIsHalf<T>) {
    return kHalfFormat<T>.decode(&value);
  } else {
    return value;
  }
}

}  // namespace warpfuzz::detail
