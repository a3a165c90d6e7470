#pragma once

#include "backend/emulator/execution/block_order.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/memory/growth_guard.hpp"
#include "support/random.hpp"

namespace warpfuzz::emulator {

/// Runs a grid in rounds, each of which gives every resident warp a turn. The seed decides the order, the
/// length of a turn, and how many blocks are resident at first. More blocks become resident only when those
/// present seem to wait for them, so a grid of any size costs the memory of a few blocks.
class Scheduler {
 public:
  Scheduler(Launch& launch, const LaunchRequest& request);

  /// Returns true when the grid has ended, and false when it waits for something outside itself. It can then
  /// be called again. Throws `LaunchFailure` or `LaunchStopped`.
  bool run();
  /// Memory that the grid was waiting for has changed.
  void wake();
  /// Whether the grid provably repeats itself until it is woken.
  bool is_stuck() const { return is_stuck_; }
  uint64_t executed() const { return executed_; }
  /// The most instructions that one warp has executed.
  uint64_t longest_warp() const { return longest_warp_; }
  uint64_t finished_blocks() const { return order_.started() * cluster_size_ - launch_.resident.size(); }

 private:
  void admit_blocks();
  void foresee_the_cost();
  void start_cluster(uint64_t number);
  uint64_t block_count() const { return order_.count() * cluster_size_; }
  bool leaves_out_blocks() const { return block_count() != launch_.shape.grid.volume(); }
  void run_round();
  void run_block(Block& block);
  void retire_finished_blocks();
  void show_progress();
  bool is_over_budget() const;
  bool seems_to_wait() const;
  /// Returns whether that lets in a block that is waiting.
  bool widen(uint64_t more_blocks);
  uint64_t first_of(uint64_t count) { return plain_ ? 0 : random_.below(count); }

  Launch& launch_;
  GrowthGuard growth_;
  bool plain_;
  Random random_;
  uint64_t max_resident_;
  uint64_t wanted_resident_ = 1;
  uint64_t longest_turn_;
  bool backwards_ = false;
  uint64_t cluster_size_;
  BlockOrder order_;  ///< It counts clusters.
  bool has_sampled_ = false;
  uint64_t memory_at_start_;
  uint64_t executed_ = 0;
  uint64_t longest_warp_ = 0;
  uint64_t executed_at_last_admission_ = 0;
  uint64_t executed_at_last_wake_ = 0;
  uint64_t rounds_before_suspending_;
  bool is_stuck_ = false;
};

}  // namespace warpfuzz::emulator
