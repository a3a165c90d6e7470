#pragma once

#include "backend/emulator/execution/warp.hpp"

namespace warpfuzz::emulator {

/// Shows a comparison of integers to the fuzzer before it runs: a sample of its operands, or every lane's to
/// a `Probe`. It stops watching the instruction once there is no more to learn.
void watch_comparison(Warp& warp, const Instruction& in, LaneMask lanes);

}  // namespace warpfuzz::emulator
