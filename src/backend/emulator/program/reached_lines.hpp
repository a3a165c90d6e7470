#pragma once

#include "backend/emulator/program/kernel.hpp"

/// Line coverage. An instruction is watched until it first runs, so it costs nothing after that.
namespace warpfuzz::emulator {

/// Announces the kernel's lines as not reached, and starts to watch its instructions. Only the first call for
/// a kernel does anything.
void watch_lines(Kernel& kernel, const BackendOptions& options);

void reach_lines(const Instruction& instruction, const BackendOptions& options);

}  // namespace warpfuzz::emulator
