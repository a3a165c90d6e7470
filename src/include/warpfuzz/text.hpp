#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "warpfuzz/detail/halves.hpp"

namespace warpfuzz {
namespace detail {

std::string float_text(float value);
std::string float_text(double value);
std::string float_text(long double value);

}  // namespace detail

/// A number, boolean, enumerator or string as findings show it. Floats take the fewest digits that read back.
/// To compare, note or pick a type of your own, define `std::string to_text(const T&)` in its namespace.
template <typename T>
std::string to_text(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_enum_v<T>) {
    return std::to_string(static_cast<int64_t>(value));
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_floating_point_v<T> || detail::kIsHalf<T>) {
    return detail::float_text(detail::plain_value(value));
  } else {
    static_assert(std::is_constructible_v<std::string, const T&>,
                  "warpfuzz cannot show this type: define std::string to_text(const T&) in its namespace");
    return std::string(value);
  }
}

}  // namespace warpfuzz
