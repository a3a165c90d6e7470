#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace warpfuzz {
namespace detail {

std::string float_text(float value);
std::string float_text(double value);
std::string float_text(long double value);

}  // namespace detail

/// A number, boolean, enumerator or string as findings show it. Floats take the fewest digits that read back.
template <typename T>
std::string to_text(const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_enum_v<T>) {
    return std::to_string(static_cast<int64_t>(value));
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    return detail::float_text(value);
  } else {
    return std::string(value);
  }
}

}  // namespace warpfuzz
