#pragma once

#include "backend/emulator/program/ir.hpp"

namespace warpfuzz::checks {

/// Adjusts memory accesses for two idioms by which NVIDIA's own headers build atomics from compare-and-swap:
/// - A plain load of the value to compare with is only a guess, which the swap verifies. It counts as atomic.
/// - A byte or half is updated through its aligned word, which may reach past the end of its object.
void allow_atomic_idioms(emulator::FlowGraph& graph, const emulator::Function& function, bool strict);

}  // namespace warpfuzz::checks
