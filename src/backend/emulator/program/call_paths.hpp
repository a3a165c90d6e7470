#pragma once

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::emulator {

/// Lists the kernel's call paths once its functions are built, and numbers each function's memory accesses
/// again for each path to it. Two races through one helper that was not inlined can then be told apart.
void trace_call_paths(Kernel& kernel);

}  // namespace warpfuzz::emulator
