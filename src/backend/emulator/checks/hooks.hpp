#pragma once

#include "backend/emulator/checks/atomic_idioms.hpp"
#include "backend/emulator/checks/bad_address.hpp"
#include "backend/emulator/checks/index_overflow.hpp"
#include "backend/emulator/checks/load_effects.hpp"
#include "backend/emulator/checks/sync_misuse.hpp"
#include "backend/emulator/checks/uninitialized_read.hpp"
#include "backend/emulator/checks/value_flow.hpp"
#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"

/// Every event that the emulator tells its checkers of. No other file of the emulator names a checker, so a
/// new one is called from here. A hook that reports a fatal finding throws `LaunchFailure`.
namespace warpfuzz::emulator::hooks {

// Decoding.

inline void on_function_decoded(FlowGraph& graph, const Function& function, const CheckSet& enabled) {
  checks::allow_atomic_idioms(graph, function);
  checks::plan_overflow_tracking(graph, function, enabled.has(FindingKind::IndexOverflow));
  if (enabled.has(FindingKind::DataRace)) checks::find_doubtful_results(graph);
}

// Cases and launches.

inline void on_case_begun(Machine& machine) { machine.reporter.begin_case(); }
inline void flush_findings(const Launch& launch) { launch.machine.reporter.flush(); }
inline void on_suspended(Launch& launch) { launch.records.races.global_histories().detach(); }
inline void on_resumed(Launch& launch) { launch.records.races.global_histories().attach(); }
inline std::vector<TouchedRange> footprint_so_far(Launch& launch) {
  return launch.records.races.global_histories().footprint(false, false);
}
inline std::vector<TouchedRange> take_footprint(Launch& launch, bool masks_stores) {
  return launch.records.races.global_histories().footprint(masks_stores, true);
}

// Scheduling.

inline void on_warp_started(Warp& warp) { warp.records.reset(); }
inline void on_lanes_running(Warp& warp) { warp.records.loops.ran |= warp.active; }
inline void on_lanes_exited(Warp& warp) {
  warp.records.barriers_passed = warp.block->records.barriers_passed;
}
inline void on_block_finished(Block& block) { checks::judge_barrier_counts(block); }
[[noreturn]] inline void on_block_deadlocked(Block& block) { checks::report_deadlock(block); }
/// After each round, it says whether every lane that still runs is proven to repeat itself.
inline bool proves_hang(Launch& launch, uint64_t executed) {
  return launch.records.hangs.proves_hang(executed);
}
[[noreturn]] inline void on_endless_loop(const Launch& launch, std::span<const Launch* const> others = {},
                                         const Finding& context = {}) {
  checks::report_endless_loop(launch, others, context);
}
[[noreturn]] inline void on_budget_exhausted(const Launch& launch) {
  checks::report_exhausted_budget(launch);
}

// Registers and control flow.

/// It comes before an instruction that is watched, or one of whose registers has shadow state.
inline void on_instruction(Warp& warp, const Instruction& in, LaneMask lanes) {
  const LaneMask overflowing =
      (in.watch & WatchOverflow) != 0 ? checks::lanes_that_may_overflow(warp, in) & lanes : 0;
  if (overflowing != 0 || warp.frame->shadow.may_concern(in))
    checks::follow_values(warp, in, lanes, overflowing);
}
inline bool watches_loops(const Launch& launch) { return launch.records.hangs.is_watching(); }
inline void on_backward_branch(Warp& warp, const Instruction& branch) {
  if (watches_loops(*warp.launch)) warp.launch->records.hangs.on_backward_branch(warp, branch);
}
inline uint64_t read_clock(Warp& warp) { return warp.launch->records.hangs.read_clock(warp); }
/// `role` names the instruction in the finding.
[[noreturn]] inline void on_bad_jump(std::string role, const Warp& warp, const Instruction& in, uint32_t lane,
                                     std::string message) {
  checks::fail_at(std::move(role), warp, lane, in, {FindingKind::OutOfBounds, std::move(message)},
                  LaunchStatus::IllegalAddress);
}
[[noreturn]] inline void on_trap(const Warp& warp, const Instruction& in, uint32_t lane) {
  checks::fail_at(std::string(mnemonic_of(in)), warp, lane, in,
                  {FindingKind::DeviceAssert, "the kernel trapped"}, LaunchStatus::Trap);
}
inline Site site_of(std::string role, const Warp& warp, uint32_t lane, const Instruction& in) {
  return checks::site_of(std::move(role), warp, lane, in);
}
inline std::string describe_place(const Site& site) { return checks::describe_place(site); }
[[noreturn]] inline void on_assertion_failed(const Launch& launch, Finding finding) {
  launch.machine.reporter.fail(launch, std::move(finding), LaunchStatus::Assert);
}

// Memory. The hooks for an `Access` come once the current page's part of it is done.

inline void on_bad_address(const Access& access, uint32_t lane) { checks::report_bad_address(access, lane); }
inline void on_bad_free(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address) {
  checks::report_bad_free(warp, in, lane, address);
}
/// An access whose fault has been accepted is about to use this page instead.
inline void on_access_dropped(MemoryMeter& meter, Page& page) {
  checks::mark_as_poison(meter, page, 0, page.end);
}
/// It comes before the access. If it says false, the access must be made, and told of, lane by lane.
inline bool on_coalesced_access(const Warp& warp, const Instruction& in, const CoalescedAccess& access) {
  return warp.launch->records.races.on_coalesced_access(warp, in, access);
}

inline void on_load(const Access& access, std::span<const Operand> values) {
  if (access.page->unset) checks::load_unset_bytes(access, values);
  if (!access.is_visible_to_others()) return;
  checks::LaunchRecords& records = access.warp.launch->records;
  if (access.use.strong) records.order.acquire(access);
  records.races.on_load(access, values);
}

inline void on_store(const Access& access, std::span<const Operand> values, LaneMask changed) {
  checks::store_unset_bytes(access, values);
  if (!access.is_visible_to_others()) return;
  checks::LaunchRecords& records = access.warp.launch->records;
  records.races.on_store(access, access.lanes, changed);
  if (!access.use.strong) return;
  records.order.publish(access, access.lanes);
  records.order.publish_finished_loads(access);
}

inline void on_atomic(const Access& access, LaneMask stored, LaneMask changed) {
  checks::update_unset_bytes(access, stored);
  if (!access.is_visible_to_others()) return;
  checks::LaunchRecords& records = access.warp.launch->records;
  if (access.use.reads) records.order.acquire(access);
  records.races.on_store(access, access.use.polls ? changed : stored, changed);
  // Lanes of one instruction also see each other's updates.
  if (records.order.publish(access, stored) && access.use.reads && !std::has_single_bit(access.lanes))
    records.order.acquire(access);
}

// Asynchronous copies.

inline void on_poison_copied(const Access& destination, uint32_t lane) {
  checks::copy_poison(destination, lane);
}
inline void on_copy_started(const Access& access) {
  access.warp.launch->records.races.on_copy_started(access);
}
inline void on_copies_committed(Warp& warp, LaneMask lanes) {
  for (checks::CopyInFlight& copy : warp.records.copies) copy.age += has_lane(lanes, copy.lane) ? 1 : 0;
}
/// The copies that are at least `age` groups old have landed.
inline void on_copies_awaited(Warp& warp, LaneMask lanes, uint32_t age) {
  std::erase_if(warp.records.copies, [&](const checks::CopyInFlight& copy) {
    const bool lands = has_lane(lanes, copy.lane) && copy.age >= age;
    if (lands) warp.launch->records.races.on_copy_landed(warp, copy);
    return lands;
  });
}

// Synchronisation.

inline void on_block_barrier(Launch& launch, Block& block, const Barrier& barrier) {
  ++block.records.barriers_passed;
  if (barrier.may_have_other_sites) checks::judge_barrier_sites(block);
  launch.records.order.pass_block_barrier(block);
}
inline void on_counted_barrier_reached(Warp& warp, uint32_t number) {
  warp.launch->records.order.arrive_at_counted_barrier(warp, number);
}
inline void on_counted_barrier_passed(Warp& warp, uint32_t number, uint32_t waiting_warps) {
  warp.launch->records.order.pass_counted_barrier(*warp.block, number, waiting_warps);
}
/// The masks that the lanes give to a collective are not simply the lanes that are there.
inline void on_uneven_masks(const Warp& warp, const Instruction& in, LaneMask lanes) {
  checks::judge_member_masks(warp, in, lanes);
}
inline void on_matrix_instruction(Warp& warp, const Instruction& in, LaneMask lanes) {
  if (lanes != kAllLanes) checks::report_partial_warp(warp, in, lanes);
}
inline void on_lanes_synchronised(Warp& warp, LaneMask lanes) {
  warp.launch->records.order.synchronise_lanes(warp, lanes);
}
inline void on_fence(Warp& warp, LaneMask lanes, Scope scope) {
  warp.launch->records.order.fence(warp, lanes, scope);
}

}  // namespace warpfuzz::emulator::hooks
