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
#include "backend/tensor_map.hpp"
#include "model/finding.hpp"

/// What the checkers keep for each warp and block.
namespace warpfuzz::checks {

/// What a thread has learnt through fences and atomics, and what its next atomic store will pass on.
struct ThreadClocks {
  static constexpr size_t kScopes = 3;

  VectorClock acquired;
  /// There is one for each `Scope`. That of a cluster stays empty in a launch without clusters.
  std::array<VectorClock, kScopes> releasable;
  VectorClock
      fenced;  ///< The part of `acquired` that a fence, an acquire or a barrier has made its plain loads see.
  /// The thread's own accesses before these clocks are releasable too. They are kept apart until they are
  /// needed, so that the lanes of a fence can share the rest.
  std::array<uint32_t, kScopes> own{};

  bool operator==(const ThreadClocks&) const = default;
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
  std::map<std::pair<emulator::Scope, uint64_t>, Releases> to_part;  ///< A cluster goes by its first block.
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
  emulator::LaneMask early = 0;  ///< These lanes had not yet waited for the kernel ahead.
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
  const emulator::Instruction* instruction;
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

/// What a register has to do with `wgmma`.
struct FragmentState {
  const emulator::Instruction* product = nullptr;  ///< This was the last to use its value.
  uint32_t group = 0;                              ///< So many groups had been committed before that.
  bool is_accumulator = false;
  const emulator::Instruction* toucher = nullptr;  ///< This has used it since.
  uint32_t fences = 0;                             ///< So many had been executed before the later of the two.
};

/// What a warp has done with the asynchronous features. Most kernels use none.
struct AsyncWarpRecords {
  uint32_t bindings = 0;     ///< It has handed copies over to mbarriers so often.
  LaneClocks bulk_groups{};  ///< Each lane has committed so many.
  emulator::LaneMask past_dependency = 0;
  uint32_t product_fences = 0;
  uint32_t completed_groups = 0;
  uint64_t products = 0;  ///< This is a hash of its `wgmma` instructions and their descriptors.
  const emulator::Instruction* last_product = nullptr;
  bool has_product_from_registers = false;
  /// For each group with such a product, this has all that the warp did before it.
  std::vector<VectorClock> pasts_at_commit;
  std::map<const emulator::Function*, std::vector<FragmentState>> fragments;
};

/// What arrivals at a barrier pass on. Only the part `in_cluster` makes stores visible to another block.
struct Arrivals {
  VectorClock all;
  VectorClock in_cluster;
};

/// An access to a peer's shared memory.
struct PeerAccess {
  Stamp stamp = 0;
  uint64_t address = 0;
  uint32_t cluster_phase = 0;  ///< The accessor had yet to arrive in this phase of the cluster's barrier.
};

struct MbarrierRecord {
  Completion phase;  ///< This is the end of the current phase.
  bool is_valid = false;
  Stamp initialised_by = 0;
  uint32_t first_phase = 0;  ///< A thread that knows of this one knows of the initialisation.
  Arrivals gathering;
  Arrivals completed;
  PeerAccess last_remote;
  Completion phase_of_last_remote;
  Stamp last_expectation = 0;
  bool is_awaited = false;  ///< Some thread has found the current phase incomplete.
};

/// The same for a block.
struct AsyncBlockRecords {
  std::map<uint64_t, MbarrierRecord> mbarriers;
  Arrivals cluster_gathering;  ///< These two are kept in the cluster's first block.
  Arrivals cluster_completed;
  uint32_t awaited_cluster_phases = 0;
  std::map<std::pair<uint64_t, uint32_t>, PeerAccess> visitors;  ///< It has each peer thread's latest.
  std::vector<AccessTime> dependency_waits;
  std::map<uint64_t, TensorMap> acquired_maps;
  const emulator::Instruction* last_exit = nullptr;
  uint32_t last_exiting_thread = 0;
};

struct WarpRecords {
  WarpClocks clocks;
  std::vector<DoubtfulLoad> doubtful_loads;
  uint64_t marks_in_use = 0;  ///< Some register may have each of these in `Shadow::loads`.
  uint32_t marks_handed_out = 0;
  std::vector<CopyInFlight> copies;
  LoopWatch loops;
  uint32_t barriers_passed = 0;  ///< The block had passed this many when the warp's last lanes exited.
  StoredMarks stored_marks;      ///< These lie in its threads' stacks.
  std::unique_ptr<AsyncWarpRecords> asynchronous;

  AsyncWarpRecords& async() {
    return asynchronous ? *asynchronous : *(asynchronous = std::make_unique<AsyncWarpRecords>());
  }
  void reset() {
    asynchronous.reset();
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
  std::unique_ptr<AsyncBlockRecords> asynchronous;

  AsyncBlockRecords& async() {
    return asynchronous ? *asynchronous : *(asynchronous = std::make_unique<AsyncBlockRecords>());
  }
  void reset() {
    barriers_passed = settled = 0;
    if (warps_differ || known != ThreadClocks{} || acquired_from_device || asynchronous ||
        !published.empty() || !at_counted_barrier.empty() || !mismatches.empty())
      *this = {};
  }
};

}  // namespace warpfuzz::checks
