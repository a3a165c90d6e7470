#pragma once

#include <vector>

#include "backend/emulator/program/instruction.hpp"

/// What a warp is doing at the end of a loop, for the proofs that it will do so again.
namespace warpfuzz::checks {

/// The outermost loop is the one to blame, wherever in it a cycle was noticed.
struct OutermostLoop {
  const emulator::Instruction* branch = nullptr;
  uint32_t depth = 0;

  void note(const emulator::Warp& warp, const emulator::Instruction& end);
};

/// Looks for a state that recurs at a backward branch.
struct LoopWatch {
  static constexpr size_t kNoTelltale = UINT32_MAX;

  emulator::LaneMask ran = 0;
  emulator::LaneMask repeating = 0;
  emulator::LaneMask ran_before_snapshot = 0;
  std::vector<uint32_t> snapshot;
  const emulator::Instruction* snapshot_at = nullptr;
  size_t telltale = 0;  ///< The word of the snapshot that differed last time, and so is compared first.
  OutermostLoop outermost;
};

/// Gives all that a warp's future depends on, but shared and global memory, once `branch` has sent it back.
/// That loop's results of the bearing `left_out`, or of less, are left out.
std::vector<uint32_t> state_at(emulator::Warp& warp, const emulator::Instruction& branch,
                               emulator::Bearing left_out = emulator::Bearing::OnlyCounts);
/// Whether that state is the snapshot of `watch`.
bool has_recurred(emulator::Warp& warp, const emulator::Instruction& branch, LoopWatch& watch);

}  // namespace warpfuzz::checks
