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
  /// All ones or zero, so that loops over it vectorise.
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

/// Each records what it can, and returns the lanes that are left. The array that it records in must exist.
emulator::LaneMask record_plain_stores(const PlainAccess& stores, emulator::LaneMask lanes);
emulator::LaneMask record_plain_loads(emulator::MemoryMeter& meter, const PlainAccess& loads,
                                      emulator::LaneMask lanes);

}  // namespace warpfuzz::checks
