#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "backend/emulator/checks/loop_state.hpp"
#include "backend/emulator/checks/place.hpp"
#include "backend/emulator/checks/vector_clock.hpp"
#include "backend/emulator/memory/page.hpp"
#include "backend/emulator/program/instruction.hpp"
#include "model/finding.hpp"

/// What the checkers keep for each warp and block.
namespace warpfuzz::checks {

/// What a thread has learnt through fences and atomics, and what its next atomic store will pass on.
struct ThreadClocks {
  VectorClock acquired;
  VectorClock for_block;
  VectorClock for_device;
  VectorClock
      fenced;  ///< The part of `acquired` that a fence, an acquire or a barrier has made its plain loads see.
  // The thread's own accesses before these clocks belong to `for_block` and `for_device` too. They are kept
  // apart until they are needed, so that the lanes of a fence can share the rest.
  uint32_t own_for_block = 0;
  uint32_t own_for_device = 0;
};

/// What some lanes of a warp pass on with one atomic store.
struct Release {
  VectorClock of_block;
  VectorClock of_lanes;
  LaneClocks own_past;
  uint64_t block;
  uint32_t warp;
  emulator::LaneMask storing;  ///< These lanes stored at the same time, to any address.
  uint32_t clock;
};

/// Most of what is published is never acquired, so a few releases wait before they are joined.
struct Releases {
  VectorClock joined;
  std::vector<Release> waiting;
};

/// What atomic stores have passed on through one address.
struct Published {
  Releases to_device;
  std::map<uint64_t, Releases> to_block;
};

/// A warp's clock ticks whenever its lanes give order to others. An access is settled for an observer if it
/// was made at an earlier clock than the observer has heard of.
struct WarpClocks {
  uint32_t now = 1;
  uint32_t settled = 0;  ///< Every lane of the warp knows of accesses before this clock.
  /// After a partial `__syncwarp`, this holds what each lane knows of the others.
  std::unique_ptr<std::array<LaneClocks, emulator::kWarpSize>> between;
  std::unique_ptr<std::array<ThreadClocks, emulator::kWarpSize>> known;
};

/// A load from one page whose value may have no effect. Only the latest execution is kept for a lane.
struct DoubtfulLoad {
  emulator::AccessPattern pattern;
  const emulator::Instruction* instruction;
  uint32_t element;
  uint64_t mark;  ///< Its value has this bit in `Shadow::loads`.
  emulator::Page* page;
  Stamp lane_zero;
  emulator::LaneMask unconfirmed;
  /// It is empty, or has for each lane the stamp of a store that the load races with, or zero.
  std::vector<Stamp> rivals;

  void add_rival(uint32_t lane, Stamp store) {
    rivals.resize(emulator::kWarpSize);
    rivals[lane] = store;
  }
};

/// Asynchronous copies to one page, for which some of their threads have not waited.
struct CopyInFlight {
  emulator::AccessPattern pattern;
  emulator::Lanes<uint32_t> ages;  ///< They count the groups that each thread has committed since.
  emulator::Page* page;
  Stamp lane_zero;
};

/// What a `Shadow` says of a value that now lies in memory, beyond which bytes are unset. It holds only while
/// the bytes are still `bits`.
struct StoredMark {
  const emulator::Instruction* overflow_at;
  int64_t true_value;
  uint64_t terms;
  uint64_t bits;
  uint32_t bytes;
};
/// The key is an offset in a page, or a lane above an offset in its stack.
using StoredMarks = std::map<uint64_t, StoredMark>;

struct WarpRecords {
  WarpClocks clocks;
  std::vector<DoubtfulLoad> doubtful_loads;
  uint64_t marks_in_use = 0;  ///< Some register may have each of these in `Shadow::loads`.
  uint32_t marks_handed_out = 0;
  std::vector<CopyInFlight> copies;
  LoopWatch loops;
  uint32_t barriers_passed = 0;  ///< The block had passed this many when the warp's last lanes exited.
  StoredMarks stored_marks;      ///< These lie in its threads' stacks.

  void reset() {
    clocks.now = 1;
    clocks.settled = 0;
    if (clocks.between || clocks.known) clocks = {};
    doubtful_loads.clear();
    marks_in_use = marks_handed_out = 0;
    copies.clear();
    if (!stored_marks.empty()) stored_marks.clear();
    loops.ran = 0;
    if (loops.outermost.branch != nullptr) loops = {};
  }
};

struct BlockRecords {
  /// Two warps that met at different `bar.sync` instructions.
  struct Mismatch {
    std::array<uint32_t, 2> warps;
    std::vector<Site> sites;
    Place blamed;
    const emulator::Instruction* barrier;
  };

  uint32_t barriers_passed = 0;
  uint32_t settled = 0;
  /// The block's warps have come to know different things since the last barrier.
  bool warps_differ = false;
  ThreadClocks known;
  /// A fence of block scope makes another block's stores visible only if a wider one has brought them here.
  VectorClock acquired_from_device;
  std::unordered_map<uint64_t, Published> published;  ///< Through shared memory.
  std::map<uint32_t, ThreadClocks> at_counted_barrier;
  std::vector<Mismatch> mismatches;

  void reset() {
    barriers_passed = settled = 0;
    const bool knows_any = known.acquired || known.for_block || known.for_device || acquired_from_device;
    if (warps_differ || knows_any || !published.empty() || !at_counted_barrier.empty() || !mismatches.empty())
      *this = {};
  }
};

}  // namespace warpfuzz::checks
