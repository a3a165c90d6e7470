#pragma once

#include "backend/emulator/program/ir.hpp"

namespace warpfuzz::checks {

/// Sets `Instruction::doubtful_results`: those that, on some path, decide no branch, address or store. Only
/// values that pass through these need to be followed at run time to tell whether a racing load matters.
void find_doubtful_results(emulator::FlowGraph& graph);

}  // namespace warpfuzz::checks
