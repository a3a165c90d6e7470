#pragma once

#include <cstdint>
#include <type_traits>

namespace warpfuzz::emulator {

/// An integer of the same sign that holds any product of two `T`s.
template <class T>
using Widened = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, int32_t, std::conditional_t<sizeof(T) == 4, int64_t, __int128_t>>,
    std::conditional_t<sizeof(T) == 2, uint32_t, std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>>>;

template <class T>
inline constexpr uint32_t kBitsOf = 8 * sizeof(T);

template <class T>
Widened<T> multiply_wide(T a, T b) {
  return Widened<T>{a} * b;
}

template <class T>
T multiply_high(T a, T b) {
  return static_cast<T>(multiply_wide(a, b) >> kBitsOf<T>);
}

}  // namespace warpfuzz::emulator
