#pragma once

#include "backend/emulator/checks/stamp.hpp"

namespace warpfuzz::checks {

/// Reports two accesses to `address` that nothing orders, unless a tolerance lets them through. `own` is an
/// access by `warp`.
void report_race(const emulator::Warp& warp, const StampFormat& format, Stamp own, Stamp other,
                 uint64_t address);

}  // namespace warpfuzz::checks
