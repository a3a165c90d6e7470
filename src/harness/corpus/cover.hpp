#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace warpfuzz {

struct CoverCandidate {
  std::vector<uint32_t> features;  ///< No feature is listed twice.
  uint64_t cost = 1;               ///< The cost must be above zero.
  bool pinned = false;             ///< It is chosen whatever it covers.
};

/// Chooses cheap candidates that together have every feature, and none that the others make needless, unless
/// it is pinned. Of equals it takes the earlier.
std::vector<bool> choose_cover(const std::vector<CoverCandidate>& candidates);

}  // namespace warpfuzz
