#pragma once

#include <algorithm>
#include <cstdint>

#include "backend/emulator/checks/happens_before.hpp"

namespace warpfuzz::checks {

/// One access by one thread, in 63 bits: from the top, its block, clock, thread, site and flags. Zero is no
/// access.
using Stamp = uint64_t;

enum StampFlag : uint8_t {
  StampWrite = 1,
  StampStrong = 2,
  StampBlockScope = 4,
  StampDoubtful = 8,   ///< A load whose value has had no effect yet.
  StampInFlight = 16,  ///< An asynchronous copy, which is not ordered even with its own thread.
};

/// The widths of a stamp's fields, which are fitted to the launch so that the clock gets all that is left. A
/// clock that outgrows its field stops, which can hide a race but not invent one.
class StampFormat {
 public:
  StampFormat(uint64_t blocks, size_t sites)
      : thread_shift_(kFlagBits + std::bit_width(sites)),
        clock_shift_(thread_shift_ + kThreadBits),
        block_shift_(std::max<uint32_t>(kBits - std::bit_width(blocks), clock_shift_ + kLeastClockBits)),
        max_clock_(std::min<uint64_t>(emulator::low_bits(block_shift_ - clock_shift_), UINT32_MAX)),
        lane_step_(uint64_t{1} << thread_shift_),
        identity_bits_(~emulator::low_bits(block_shift_) | emulator::low_bits(kThreadBits) << thread_shift_ |
                       StampInFlight) {}

  Stamp make(uint64_t block, uint32_t clock, uint32_t thread, uint32_t site, uint32_t flags) const {
    const uint64_t stopped = (flags & StampInFlight) != 0 ? max_clock_ : std::min(clock, max_clock_ - 1);
    return start_of_block(block) | stopped << clock_shift_ | lane_step() * thread |
           uint64_t{site} << kFlagBits | flags;
  }
  /// The stamps of adjacent lanes differ by this much.
  uint64_t lane_step() const { return lane_step_; }
  Stamp start_of_block(uint64_t block) const { return (block << block_shift_) & emulator::low_bits(kBits); }
  /// Stamps of a block that are less than this far from its start were made before `clock`.
  uint64_t span_before(uint32_t clock) const { return uint64_t{std::min(clock, max_clock_)} << clock_shift_; }
  /// The bits in which two accesses of one thread agree, unless one is in flight.
  uint64_t identity_bits() const { return identity_bits_; }

  uint32_t site_of(Stamp stamp) const { return (stamp & (lane_step() - 1)) >> kFlagBits; }
  /// In a grid with more blocks than fit, the high bits are taken from `current_block`.
  AccessTime time_of(Stamp stamp, uint64_t current_block) const {
    const uint64_t block =
        (current_block & ~emulator::low_bits(kBits - block_shift_)) | stamp >> block_shift_;
    return {block, static_cast<uint32_t>((stamp >> thread_shift_) & emulator::low_bits(kThreadBits)),
            static_cast<uint32_t>((stamp & emulator::low_bits(block_shift_)) >> clock_shift_),
            (stamp & StampStrong) != 0, (stamp & StampWrite) != 0};
  }
  /// 3 between blocks, 2 between warps, 1 between lanes, 0 within a thread.
  int distance(Stamp one, Stamp other) const {
    const uint64_t threads = ((one ^ other) >> thread_shift_) & emulator::low_bits(kThreadBits);
    return (one ^ other) >> block_shift_ != 0 ? 3 : threads >= emulator::kWarpSize ? 2 : threads != 0 ? 1 : 0;
  }

 private:
  static constexpr uint32_t kBits = 63;
  static constexpr uint32_t kFlagBits = 5;
  static constexpr uint32_t kThreadBits = 10;
  static constexpr uint32_t kLeastClockBits = 8;

  uint32_t thread_shift_;
  uint32_t clock_shift_;
  uint32_t block_shift_;
  uint32_t max_clock_;
  uint64_t lane_step_;
  uint64_t identity_bits_;
};

}  // namespace warpfuzz::checks
