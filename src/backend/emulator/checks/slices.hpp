#pragma once

#include "backend/emulator/program/ir.hpp"

/// Analyses that walk back from some uses to all that their values are made from.
namespace warpfuzz::checks {

/// Marks the volatile loads whose values go on into shared or global memory. Such a load reads data, where
/// one that only decides a branch polls a flag.
void find_volatile_data(emulator::FlowGraph& graph);

/// Marks the instructions in loops that no loop depends on, such as the count of a spin's tries. Without
/// their results, the state of such a spin repeats.
void find_idle_counters(emulator::FlowGraph& graph, const emulator::Function& function);

}  // namespace warpfuzz::checks
