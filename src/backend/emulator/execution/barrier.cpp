#include "backend/emulator/execution/barrier.hpp"

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/execution/collective.hpp"
#include "backend/emulator/execution/conditions.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::emulator {
namespace {

BarrierKind kind_of(const Instruction& in) { return static_cast<BarrierKind>(in.immediate); }

bool waits_at(const LaneGroup& group, uint32_t number) {
  return group.wait == Wait::Barrier && group.barrier == number;
}

LaneMask lanes_waiting_at(const Warp& warp, uint32_t number) {
  LaneMask lanes = 0;
  for (const LaneGroup& group : warp.parked) lanes |= waits_at(group, number) ? group.lanes : 0;
  return lanes;
}

[[gnu::noinline]] void write_reduction(Warp& warp, const LaneGroup& group, const Barrier& barrier) {
  const Instruction& in = group.waiting_in();
  uint32_t value = barrier.true_predicates;
  if (kind_of(in) == BarrierKind::And) value = value == barrier.arrived_threads ? 1 : 0;
  if (kind_of(in) == BarrierKind::Or) value = value != 0 ? 1 : 0;
  Frame* const running = warp.frame;
  warp.bind(*group.frame);
  for (const uint32_t lane : each_lane(group.lanes)) warp.set_value(in.results[0], lane, value);
  warp.bind(*running);
}

void release(Block& block, uint32_t number, uint32_t warps) {
  for (const uint32_t index : each_lane(warps)) {
    Warp& warp = block.warps()[index];
    for (LaneGroup& group : warp.parked) {
      if (!waits_at(group, number)) continue;
      if (group.waiting_in().result_count != 0) write_reduction(warp, group, block.barriers[number]);
      group.wait = Wait::None;
    }
  }
  block.barriers[number] = {};
  block.busy_barriers &= ~kLaneBit[number];
}

/// A counted barrier counts whole warps. One that only announces its arrival goes on at once.
void count_arrived_warp(Warp& warp, uint32_t number) {
  Barrier& barrier = warp.block->barriers[number];
  if (warp.live == 0 || has_lane(barrier.arrived_warps, warp.index) ||
      lanes_waiting_at(warp, number) != warp.live)
    return;
  barrier.arrived_warps |= kLaneBit[warp.index];
  hooks::on_counted_barrier_reached(warp, number);
  for (LaneGroup& group : warp.parked) {
    if (kind_of(group.waiting_in()) == BarrierKind::Arrive) group.wait = Wait::None;
  }
}

void settle_counted(Warp& warp, uint32_t number) {
  count_arrived_warp(warp, number);
  Block& block = *warp.block;
  const Barrier& barrier = block.barriers[number];
  uint32_t exited = 0;
  uint32_t waiting = 0;
  for (const Warp& each : block.warps()) {
    exited |= each.live == 0 ? kLaneBit[each.index] : 0;
    waiting |= lanes_waiting_at(each, number) != 0 ? kLaneBit[each.index] & barrier.arrived_warps : 0;
  }
  const bool no_more_can_come = (barrier.arrived_warps | exited) == low_bits(block.warps().size());
  const uint32_t arrived = barrier.arrived_warps | (no_more_can_come ? exited : 0);
  if (std::popcount(arrived) * kWarpSize < barrier.expected_threads) return;
  hooks::on_counted_barrier_passed(warp, number, waiting);
  release(block, number, waiting);
}

[[gnu::noinline]] void settle(Warp& warp, uint32_t number) {
  Block& block = *warp.block;
  const Barrier& barrier = block.barriers[number];
  if (barrier.expected_threads != 0) return settle_counted(warp, number);
  if (barrier.arrived_threads < block.live_threads) return;
  hooks::on_block_barrier(*warp.launch, block, barrier);
  release(block, number, static_cast<uint32_t>(low_bits(block.warps().size())));
}

}  // namespace

void arrive_at_barrier(Warp& warp, const Instruction& in, LaneMask lanes) {
  const uint32_t lead = first_lane(lanes);
  const auto number = static_cast<uint8_t>(warp.values<uint32_t>(in.inputs[0])[lead] % Barrier::kCount);
  Barrier& barrier = warp.block->barriers[number];
  barrier.expected_threads = warp.values<uint32_t>(in.inputs[1])[lead];
  barrier.arrived_threads += lane_count(lanes);
  if (in.result_count != 0) barrier.true_predicates += lane_count(lanes & warp.predicate(in.inputs[2]));
  warp.block->busy_barriers |= kLaneBit[number];
  if (barrier.first_site == nullptr) barrier.first_site = &in;
  barrier.may_have_other_sites |= barrier.first_site != &in || warp.frame->depth != 0;
  warp.park(Wait::Barrier, number);
  if (barrier.expected_threads != 0 || barrier.arrived_threads >= warp.block->live_threads)
    settle(warp, number);
}

void exit_lanes(Warp& warp) {
  const LaneMask lanes = std::exchange(warp.active, 0);
  warp.pause();
  warp.live &= ~lanes;
  warp.block->live_threads -= lane_count(lanes);
  hooks::on_lanes_exited(warp, lanes);
  ++warp.launch->changes;
  for (Frame* frame = warp.frame; frame != nullptr; frame = frame->caller) warp.leave_frame(*frame, lanes);
  if (!warp.parked.empty()) release_collectives(warp);
  for (const uint32_t number : each_lane(warp.block->busy_barriers)) settle(warp, number);
  if (warp.launch->kernel.has_conditions) review_conditions(warp);
}

}  // namespace warpfuzz::emulator
