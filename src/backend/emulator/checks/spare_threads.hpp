#pragma once

#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/program/ir.hpp"

namespace warpfuzz::checks {

/// Sets `Instruction::spare_threads` for a kernel's plain loads.
///
/// Where a tile has fewer elements than the block has threads, Triton lets every thread load and compute, and
/// guards the store with a test such as `(tid.x & 120) == 0`. The other threads' loads have no effect,
/// however long they are worked on, so an update in place does not race with them.
void find_spare_threads(emulator::FlowGraph& graph, const emulator::Function& kernel);

/// Gives those of the warp's lanes in which the load can have an effect.
emulator::LaneMask lanes_that_count(const emulator::Warp& warp, const emulator::Instruction& load);

}  // namespace warpfuzz::checks
