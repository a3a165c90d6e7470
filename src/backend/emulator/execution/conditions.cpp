#include "backend/emulator/execution/conditions.hpp"

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::emulator {
namespace {

bool holds(Warp& warp, const Instruction& in, LaneMask lanes) {
  return reinterpret_cast<WaitCondition>(in.immediate)(warp, in, lanes);
}

void settle_cluster_barrier(Block& own) {
  LaneMask arrived = 0;
  for (Block* block : own.cluster) {
    for (const Warp& warp : block->warps()) {
      if ((warp.live & ~warp.at_cluster_barrier) != 0) return;
      arrived |= warp.at_cluster_barrier;
    }
  }
  if (arrived == 0) return;
  hooks::on_cluster_barrier_opened(own);
  for (Block* block : own.cluster) {
    ++block->cluster_phase;
    for (Warp& warp : block->warps()) warp.at_cluster_barrier = 0;
  }
}

}  // namespace

void await_condition(Warp& warp, const Instruction& in, LaneMask lanes) {
  if (!holds(warp, in, lanes)) warp.park(Wait::Condition);
}

void review_conditions(Warp& warp) {
  settle_cluster_barrier(*warp.block);
  for (Block* block : warp.block->cluster) {
    for (Warp& each : block->warps()) {
      for (LaneGroup& group : each.parked) {
        if (group.wait == Wait::Condition && holds(each, group.waiting_in(), group.lanes))
          group.wait = Wait::None;
      }
    }
  }
}

}  // namespace warpfuzz::emulator
