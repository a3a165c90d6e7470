#pragma once

#include <array>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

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
};

/// What atomic stores have passed on through one address.
struct Published {
  VectorClock to_device;
  std::map<uint64_t, VectorClock> to_block;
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

/// The latest execution of a load whose value may have no effect.
struct DoubtfulLoad {
  struct Lane {
    emulator::Page* page;
    uint32_t offset;
    uint64_t stamp;
    uint64_t rival;  ///< The stamp of a store that it races with, or zero.
  };

  const emulator::Instruction* instruction = nullptr;
  uint32_t element = 0;
  emulator::LaneMask unconfirmed = 0;
  std::array<Lane, emulator::kWarpSize> lanes;
};

/// An asynchronous copy that its thread has not waited for.
struct CopyInFlight {
  const emulator::Instruction* instruction;
  emulator::Page* page;
  uint32_t offset;
  uint32_t lane;
  uint32_t site;
  uint32_t age;  ///< How many groups its thread has committed since.
};

/// Looks for a state that recurs at a backward branch.
struct LoopWatch {
  emulator::LaneMask ran = 0;
  emulator::LaneMask repeating = 0;
  emulator::LaneMask ran_before_snapshot = 0;
  std::vector<uint32_t> snapshot;
  const emulator::Instruction* snapshot_at = nullptr;
  size_t telltale = 0;  ///< The word of the snapshot that differed last time, and so is compared first.
  const emulator::Instruction* widest = nullptr;
  uint32_t widest_depth = 0;
};

struct WarpRecords {
  WarpClocks clocks;
  std::vector<DoubtfulLoad> doubtful_loads;
  std::vector<CopyInFlight> copies;
  LoopWatch loops;
  uint32_t barriers_passed = 0;  ///< The block had passed this many when the warp's last lanes exited.

  void reset() {
    clocks = {};
    doubtful_loads.clear();
    copies.clear();
    loops.ran = 0;
    if (loops.widest != nullptr) loops = {};
  }
};

struct BlockRecords {
  /// Two warps that met at different `bar.sync` instructions.
  struct Mismatch {
    std::array<uint32_t, 2> warps;
    std::vector<Site> sites;
    Place blamed;
  };

  uint32_t barriers_passed = 0;
  uint32_t settled = 0;
  /// The block's warps have come to know different things since the last barrier.
  bool warps_differ = false;
  ThreadClocks known;
  std::unordered_map<uint64_t, Published> published;  ///< Through shared memory.
  std::map<uint32_t, ThreadClocks> at_counted_barrier;
  std::vector<Mismatch> mismatches;
};

}  // namespace warpfuzz::checks
