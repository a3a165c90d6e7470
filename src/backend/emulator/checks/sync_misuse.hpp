#pragma once

#include <vector>

#include "backend/emulator/execution/block.hpp"

/// `sync-misuse`: barriers that only some threads take, and warp masks that do not match who arrives.
namespace warpfuzz::checks {

/// Judges lanes at a collective whose masks need a closer look.
void judge_member_masks(const emulator::Warp& warp, const emulator::Instruction& in,
                        emulator::LaneMask lanes);

/// Judges a whole-block barrier that is complete. Lanes of one warp must be at one `bar.sync`. Warps may be
/// at different ones, as hardware allows, provided that they go on to pass equally many.
void judge_barrier_sites(emulator::Block& block);
/// Reports a matrix instruction that not all 32 lanes execute.
void report_partial_warp(const emulator::Warp& warp, const emulator::Instruction& in,
                         emulator::LaneMask lanes);
/// Checks that the warps of a finished block have passed equally many barriers.
void judge_barrier_counts(emulator::Block& block);

/// For a deadlocked block, whose waiting lanes `sites` describe.
void judge_deadlock(emulator::Block& block, const std::vector<Site>& sites);

/// Reports a broken rule that needs no other site than the instruction that `lane` is executing.
void report_misuse(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                   std::string message);

}  // namespace warpfuzz::checks
