#pragma once

#include <algorithm>

#include "backend/emulator/lanes.hpp"

namespace warpfuzz::emulator {

inline constexpr uint32_t kPageShift = 12;
inline constexpr uint32_t kPageBytes = 1U << kPageShift;
inline constexpr uint32_t kWidestAccess = 32;

/// Offsets of a page. It starts empty, and such that `cover` makes it the other range.
struct ByteRange {
  uint32_t begin = ~0U;
  uint32_t end = 0;

  bool empty() const { return end == 0; }
  uint32_t size() const { return end - begin; }
  bool overlaps(ByteRange other) const { return begin < other.end && other.begin < end; }
  bool contains(ByteRange other) const { return begin <= other.begin && other.end <= end; }
  void cover(ByteRange other) { *this = {std::min(begin, other.begin), std::max(end, other.end)}; }
};

/// Adjacent lanes whose accesses to one page lie a fixed step apart. The step may be zero.
struct Run {
  ByteRange hull;
  uint32_t first_lane;
  uint32_t lane_count;
  uint32_t step;
  uint32_t bytes;  ///< Each lane accesses this many, and is aligned to them.

  LaneMask lanes() const { return static_cast<LaneMask>(low_bits(lane_count) << first_lane); }
  bool fills_hull() const { return step <= bytes; }
};

/// The bytes of one page that some lanes access. Each lane's are aligned to their size.
struct AccessPattern {
  /// The lanes that take no part repeat the offset of the first that does, so that a loop needs no mask.
  Lanes<uint32_t> offsets;
  LaneMask lanes = 0;
  uint32_t bytes = 0;       ///< Each lane accesses this many.
  ByteRange hull;           ///< It reaches from the lowest byte to the highest.
  bool contiguous = false;  ///< The lanes are adjacent, and so are their bytes.

  bool is_broadcast() const { return hull.size() == bytes; }
  /// Whether it is of a simple form that touches every byte of its hull.
  bool fills_hull() const { return contiguous || is_broadcast(); }
  ByteRange range_of(uint32_t lane) const { return {offsets[lane], offsets[lane] + bytes}; }

  /// Works out the rest from `bytes` and the offsets of `some` lanes.
  void fit(LaneMask some) {
    lanes = some;
    const uint32_t lead = first_lane(some);
    const uint32_t first = offsets[lead];
    const uint32_t size = bytes;
    if (some != kAllLanes) {
      for (uint32_t lane = 0; lane < kWarpSize; ++lane)
        offsets[lane] = first ^ ((first ^ offsets[lane]) & (has_lane(some, lane) ? ~0U : 0));
    }
    const uint32_t lane_zero = first - lead * size;
    contiguous =
        offsets[last_lane(some)] == first + (lane_count(some) - 1) * size &&
        ((some >> lead) & ((some >> lead) + 1)) == 0 &&
        (some & lanes_where([&](uint32_t lane) { return offsets[lane] != lane_zero + lane * size; })) == 0;
    hull = contiguous ? ByteRange{first, offsets[last_lane(some)] + size} : find_hull();
  }

  /// Gives `size` bytes of the accesses of `some` of its lanes, from `offset` bytes into each.
  AccessPattern part(LaneMask some, uint32_t offset, uint32_t size) const;
  AccessPattern part(LaneMask some) const { return part(some, 0, bytes); }

 private:
  ByteRange find_hull() const {
    uint32_t least = ~0U;
    uint32_t greatest = 0;
    for (const uint32_t offset : offsets) {
      least = std::min(least, offset);
      greatest = std::max(greatest, offset);
    }
    return {least, greatest + bytes};
  }
};

}  // namespace warpfuzz::emulator
