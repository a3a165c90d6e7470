#pragma once

#include "backend/emulator/program/ir.hpp"

/// Analyses that walk back from some uses to all that their values are made from.
namespace warpfuzz::checks {

/// Marks the volatile loads whose values go on into shared or global memory. Such a load reads data, where
/// one that only decides a branch polls a flag.
void find_volatile_data(emulator::FlowGraph& graph);

/// Gives the instructions in loops their `Bearing`. Without what does not steer it, such as the count of its
/// tries, the state of a spin repeats.
void find_bearings(emulator::FlowGraph& graph, const emulator::Function& function);

}  // namespace warpfuzz::checks
