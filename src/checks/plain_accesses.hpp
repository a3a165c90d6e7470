#pragma once

#include "checks/stamp.hpp"
#include "emulator/execution/access.hpp"

/// The race checker's fast path: plain loads and stores whose cells hold nothing that needs a closer look.
namespace warpfuzz::checks {

/// The test that nearly every earlier access passes: it is absent, or this thread's own, or from this block
/// before its last barrier.
struct PlainOrder {
  Stamp block_start;
  uint64_t settled_span;
  uint64_t identity_bits;

  bool is_settled(Stamp earlier) const { return earlier - block_start < settled_span; }
  bool holds_for_one(Stamp earlier, Stamp own) const {
    return earlier == 0 || is_settled(earlier) || ((earlier ^ own) & identity_bits) == 0;
  }
  /// The same as all ones or zero, so that loops over it vectorise.
  uint64_t holds(Stamp earlier, Stamp own) const {
    const auto age = static_cast<int64_t>(earlier - block_start);
    const auto mask = [](bool truth) { return truth ? ~uint64_t{0} : 0; };
    return mask(earlier == 0) | (mask(age >= 0) & mask(age < static_cast<int64_t>(settled_span))) |
           mask(((earlier ^ own) & identity_bits) == 0);
  }
};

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
