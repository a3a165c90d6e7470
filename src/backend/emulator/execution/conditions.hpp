#pragma once

#include "backend/emulator/execution/warp.hpp"

/// Waits for what other warps of the block or its cluster bring about.
namespace warpfuzz::emulator {

/// It says whether `lanes` may go on past an instruction. It is not asked again once it has said so.
using WaitCondition = bool (*)(Warp& warp, const Instruction& in, LaneMask lanes);

/// This is the handler of such a wait, whose `immediate` is its `WaitCondition`.
void await_condition(Warp& warp, const Instruction& in, LaneMask lanes);
/// Call it when `warp` has done anything that a condition looks at. It also opens the cluster's barrier.
void review_conditions(Warp& warp);

}  // namespace warpfuzz::emulator
