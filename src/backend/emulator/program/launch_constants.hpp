#pragma once

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::emulator {

/// Turns into constants the registers that only ever hold a parameter, a launch dimension or a copy of a
/// constant. The instructions that read parameters and dimensions move to `Function::launch_constants`.
/// Analyses that look at constants' values must come first.
void hoist_launch_constants(FlowGraph& graph, Function& function);

}  // namespace warpfuzz::emulator
