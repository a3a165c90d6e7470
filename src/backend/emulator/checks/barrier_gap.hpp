#pragma once

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::checks {

/// Where a barrier is missing between two racing accesses of `kernel`.
BarrierGap gap_between(const emulator::Kernel& kernel, const Site& one, const Site& other);

}  // namespace warpfuzz::checks
