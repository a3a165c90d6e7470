#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include "backend/emulator/lanes.hpp"

namespace warpfuzz::checks {

/// One access by one thread, in 63 bits: from the top, its block, clock, thread, site and flags. Zero is no
/// access.
using Stamp = uint64_t;

enum StampFlag : uint8_t {
  StampWrite = 1,
  StampStrong = 2,
  StampNarrowScope = 4,  ///< Its scope is its block or its cluster.
  StampDoubtful = 8,     ///< A load whose value has had no effect yet.
  StampInFlight = 16,    ///< Asynchronous work, which is not ordered even with its own thread.
};

inline constexpr Stamp kStampFlags = 2 * StampInFlight - 1;

/// When and by whom an access was made.
struct AccessTime {
  uint64_t block = 0;
  uint32_t thread = 0;
  uint32_t clock = 0;
  bool strong = false;
  bool writes = false;
};

/// A warp knows of its block's accesses before one clock, and of its own before the other.
struct SettledClocks {
  uint32_t block;
  uint32_t warp;
};

/// The test that nearly every earlier access passes: it is absent, or this thread's own, or from before the
/// last barrier of its block or its warp.
struct PlainOrder {
  Stamp block_start;
  uint64_t block_span;
  uint64_t warp_span;
  uint64_t warp_bits;
  uint64_t thread_bits;

  bool is_settled(Stamp earlier, Stamp own) const {
    return earlier - block_start < (((earlier ^ own) & warp_bits) == 0 ? warp_span : block_span);
  }
  bool is_one_thread(Stamp earlier, Stamp own) const {
    return (((earlier ^ own) & thread_bits) | (earlier & StampInFlight)) == 0;
  }
  bool holds(Stamp earlier, Stamp own) const {
    return earlier == 0 || is_one_thread(earlier, own) || is_settled(earlier, own);
  }
};

/// The widths of a stamp's fields, which are fitted to the launch so that the clock gets all that is left. A
/// clock that outgrows its field stops, which can hide a race but not invent one.
class StampFormat {
 public:
  StampFormat(uint64_t blocks, size_t sites)
      : thread_shift_(kFlagBits + std::bit_width(sites)),
        clock_shift_(thread_shift_ + kThreadBits),
        block_shift_(std::max<uint32_t>(kBits - std::bit_width(blocks), clock_shift_ + kLeastClockBits)),
        max_clock_(std::min<uint64_t>(emulator::low_bits(block_shift_ - clock_shift_ - 1), INT32_MAX)),
        lane_step_(uint64_t{1} << thread_shift_),
        thread_bits_(~emulator::low_bits(block_shift_) | emulator::low_bits(kThreadBits) << thread_shift_) {}

  /// Work in flight has clocks above all others, so that no barrier settles it. They count the mbarrier
  /// operations of its warp, and stay at the top until one of those takes it.
  static constexpr uint32_t kUnbound = UINT32_MAX;

  Stamp make(uint64_t block, uint32_t clock, uint32_t thread, uint32_t site, uint32_t flags) const {
    const uint64_t stopped = (clock == kUnbound ? max_clock_ : std::min(clock, max_clock_ - 1)) +
                             ((flags & StampInFlight) != 0 ? max_clock_ + 1 : 0);
    return start_of_block(block) | stopped << clock_shift_ | lane_step() * thread |
           uint64_t{site} << kFlagBits | flags;
  }
  /// The stamps of adjacent lanes differ by this much.
  uint64_t lane_step() const { return lane_step_; }
  bool are_by_one_thread(Stamp earlier, Stamp own) const {
    return PlainOrder{.thread_bits = thread_bits_}.is_one_thread(earlier, own);
  }

  /// Gives the order that holds for the block of `own`.
  PlainOrder order_for(Stamp own, SettledClocks settled) const {
    return {own >> block_shift_ << block_shift_, span_before(settled.block),
            span_before(std::max(settled.block, settled.warp)),
            thread_bits_ & ~((emulator::kWarpSize - 1) * lane_step_), thread_bits_};
  }

  /// Gives the count that `make` had for work in flight.
  uint32_t binding_of(Stamp stamp) const {
    const uint32_t count = time_of(stamp, 0).clock - max_clock_ - 1;
    return count == max_clock_ ? kUnbound : count;
  }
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
  static constexpr uint32_t kLeastClockBits = 9;

  Stamp start_of_block(uint64_t block) const { return (block << block_shift_) & emulator::low_bits(kBits); }
  /// Stamps of a block that are less than this far from its start were made before `clock`.
  uint64_t span_before(uint32_t clock) const { return uint64_t{std::min(clock, max_clock_)} << clock_shift_; }

  uint32_t thread_shift_;
  uint32_t clock_shift_;
  uint32_t block_shift_;
  uint32_t max_clock_;
  uint64_t lane_step_;
  uint64_t thread_bits_;  ///< All accesses of one thread agree in these.
};

}  // namespace warpfuzz::checks
