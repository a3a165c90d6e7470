#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "backend/emulator/lanes.hpp"

namespace warpfuzz::checks {

/// It holds a clock for each lane of a warp. That lane's accesses at earlier clocks are known to have
/// happened.
using LaneClocks = std::array<uint32_t, emulator::kWarpSize>;

struct ClockNode;
/// An immutable sparse vector clock; null knows nothing. It is a trie that shares what it has in common with
/// those it was joined from, so a join costs only as much as the two differ, however many threads there are.
using VectorClock = std::shared_ptr<const ClockNode>;

/// The operations on all the `VectorClock` of one launch.
class VectorClockPool {
 public:
  explicit VectorClockPool(uint32_t key_bits);

  VectorClock single(uint64_t key, const LaneClocks& clocks) const;
  uint32_t clock_of(const VectorClock& knowledge, uint64_t key, uint32_t lane) const;
  /// Returns one of the two itself if it covers the other, `second` if both do.
  VectorClock join(const VectorClock& first, const VectorClock& second) {
    return join(first, second, levels_);
  }
  void add(VectorClock& to, const VectorClock& more) {
    if (more && to != more) to = join(to, more);
  }

 private:
  struct Join {
    VectorClock first;
    VectorClock second;
    VectorClock result;
  };

  VectorClock join(const VectorClock& first, const VectorClock& second, uint32_t levels);
  VectorClock join_branches(const VectorClock& first, const VectorClock& second, uint32_t levels);

  uint32_t levels_;
  std::vector<Join>
      recent_joins_;  ///< Every lane and block that passes one barrier asks for much the same joins.
};

}  // namespace warpfuzz::checks
