#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>
#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::emulator {

inline constexpr uint32_t kWarpSize = 32;

/// Bit i stands for lane i.
using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

/// A value for each lane.
template <class T>
struct alignas(32) Lanes : std::array<T, kWarpSize> {};

/// Loops look a lane's bit up, since they vectorise that way even where there is no variable vector shift.
template <class T>
inline constexpr Lanes<T> kLaneBitAs = [] {
  Lanes<T> bits{};
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) bits[lane] = T{1} << lane;
  return bits;
}();
inline constexpr const Lanes<LaneMask>& kLaneBit = kLaneBitAs<LaneMask>;

constexpr bool has_lane(LaneMask mask, uint32_t lane) { return (mask & kLaneBit[lane]) != 0; }
constexpr uint32_t first_lane(LaneMask mask) { return std::countr_zero(mask); }
constexpr uint32_t last_lane(LaneMask mask) { return kWarpSize - 1 - std::countl_zero(mask); }

/// Baseline x86 has no instruction for it, so the usual masks are told first.
constexpr uint32_t lane_count(LaneMask mask) { return mask == kAllLanes ? kWarpSize : std::popcount(mask); }

/// `for (uint32_t lane : each_lane(mask))`
class LaneRange {
 public:
  explicit constexpr LaneRange(LaneMask mask) : rest_(mask) {}
  constexpr LaneRange begin() const { return *this; }
  static constexpr LaneRange end() { return LaneRange(0); }
  constexpr uint32_t operator*() const { return first_lane(rest_); }
  constexpr void operator++() { rest_ &= rest_ - 1; }
  constexpr bool operator==(const LaneRange&) const = default;

 private:
  LaneMask rest_;
};
constexpr LaneRange each_lane(LaneMask mask) { return LaneRange(mask); }

/// The lanes for which `test(lane)` holds. It is evaluated for all 32.
template <class Test>
LaneMask lanes_where(Test test) {
  Lanes<uint32_t> truth;
#pragma GCC unroll 8
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) truth[lane] = test(lane) ? ~0U : 0;
  if (kHasWideVectors) [[likely]] {
    return top_bits_of(&truth[0]) | top_bits_of(&truth[8]) << 8 | top_bits_of(&truth[16]) << 16 |
           top_bits_of(&truth[24]) << 24;
  }
  LaneMask mask = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) mask |= kLaneBit[lane] & truth[lane];
  return mask;
}

/// Whether `bits_of(lane)`, which is a word or a double word, is zero for all 32 lanes.
template <class BitsOf>
bool are_all_zero(BitsOf bits_of) {
  using T = decltype(bits_of(0));
  using Piece [[gnu::vector_size(32), gnu::may_alias]] = uint64_t;
  Lanes<T> bits;
#pragma GCC unroll 8
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) bits[lane] = bits_of(lane);
  alignas(32) Piece all{};
  for (size_t piece = 0; piece < sizeof bits / sizeof all; ++piece)
    all |= reinterpret_cast<const Piece*>(&bits)[piece];
  if (kHasWideVectors) [[likely]] {
    return is_zero(&all);
  }
  return (all[0] | all[1] | all[2] | all[3]) == 0;
}

/// How a register holds a `T`. A narrow value takes 32 bits, and whoever reads it ignores the upper ones.
template <class T>
using Stored = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
constexpr T from_stored(Stored<T> bits) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(bits);
  } else {
    return static_cast<T>(bits);
  }
}

template <class T>
constexpr Stored<T> to_stored(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<Stored<T>>(value);
  } else {
    return static_cast<Stored<T>>(value);
  }
}

/// A value whose `count` lowest bits are set, for `count` up to 64.
constexpr uint64_t low_bits(uint32_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

}  // namespace warpfuzz::emulator
