#pragma once

#include "backend/emulator/checks/plain_order.hpp"
#include "backend/emulator/execution/access.hpp"

/// The race checker's fast path: plain loads and stores whose cells hold nothing that needs a closer look.
namespace warpfuzz::checks {

/// One cell for each lane, `offset` bytes into its access.
struct PlainAccess {
  const emulator::Access& access;
  uint32_t offset;
  Stamp lane_zero;
  uint64_t lane_step;
  PlainOrder order;
};

/// Lanes between two others that access the same bytes.
inline emulator::LaneMask inner_lanes(const emulator::Access& access, emulator::LaneMask lanes) {
  using namespace emulator;
  LaneMask as_next = 0;
  for (uint32_t lane = 0; lane + 1 < kWarpSize; ++lane) {
    as_next |= kLaneBit[lane] & (access.offsets[lane] == access.offsets[lane + 1] ? kAllLanes : 0);
  }
  as_next &= lanes & (lanes >> 1);
  return as_next & (as_next << 1);
}

/// Each records what it can, and returns the lanes that are left. The array that it records in must exist.
emulator::LaneMask record_plain_stores(const PlainAccess& stores, emulator::LaneMask lanes);
emulator::LaneMask record_plain_loads(emulator::MemoryMeter& meter, const PlainAccess& loads,
                                      emulator::LaneMask lanes);

}  // namespace warpfuzz::checks
