#pragma once

#include "backend/emulator/execution/warp.hpp"

/// Block barriers. Input 0 of each is its number, input 1 its thread count (zero for the whole block), and
/// input 2 the predicate that it reduces. Exited threads count as arrived.
namespace warpfuzz::emulator {

/// `Instruction::immediate` of a barrier. Its `mode` is 1 if all of a warp must use the same instruction.
enum class BarrierKind : uint8_t { Sync, Arrive, Count, And, Or };

void arrive_at_barrier(Warp& warp, const Instruction& in, LaneMask lanes);

/// Ends the running lanes' threads, and releases whoever was waiting only for them.
void exit_lanes(Warp& warp);

}  // namespace warpfuzz::emulator
