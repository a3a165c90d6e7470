#pragma once

#include <array>
#include <cstdint>

#include "backend/texture.hpp"

/// Which texels a lookup reads, and with what weights. The arithmetic is an H200's, as `tests/textures` has
/// recorded it.
namespace warpfuzz::emulator {

inline constexpr uint32_t kWeightBits = 8;
inline constexpr uint32_t kFullWeight = 1U << kWeightBits;
inline constexpr uint32_t kTapsPerSlice = 4;
inline constexpr uint32_t kMaxTaps = 2 * kTapsPerSlice;
/// The address of a tap that gets the border colour.
inline constexpr DeviceAddress kInBorder = 0;

struct Tap {
  DeviceAddress address = kInBorder;
  uint16_t weight = 0;
  /// A corner that the point lies toward is read even if its weight rounds to zero, so its NaN still spreads.
  bool is_read = false;
};

constexpr Tap whole_tap(DeviceAddress address) { return {address, kFullWeight, true}; }

/// The corners of a cell, with x counting fastest.
using Taps = std::array<Tap, kMaxTaps>;

/// The coordinates as an instruction gives them. Those that it lacks are zero.
struct SamplePoint {
  std::array<float, 3> coordinates{};
  uint32_t layer = 0;
};

/// The weights add up to `kFullWeight`. Without filtering, the first tap has all of it.
Taps taps_of_sample(const Texture& texture, const SamplePoint& point);
/// Gives the four texels of `tld4` in the order of its results, each at full weight.
Taps taps_of_gather(const Texture& texture, const SamplePoint& point);

}  // namespace warpfuzz::emulator
