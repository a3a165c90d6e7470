#pragma once

#include "backend/emulator/checks/atomic_idioms.hpp"
#include "backend/emulator/checks/bad_address.hpp"
#include "backend/emulator/checks/bad_texel.hpp"
#include "backend/emulator/checks/clusters.hpp"
#include "backend/emulator/checks/index_overflow.hpp"
#include "backend/emulator/checks/load_effects.hpp"
#include "backend/emulator/checks/products.hpp"
#include "backend/emulator/checks/slices.hpp"
#include "backend/emulator/checks/spare_threads.hpp"
#include "backend/emulator/checks/stored_marks.hpp"
#include "backend/emulator/checks/sync_misuse.hpp"
#include "backend/emulator/checks/uninitialized_read.hpp"
#include "backend/emulator/checks/value_flow.hpp"
#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"

/// Every event that the emulator tells its checkers of. No other file of the emulator names a checker but
/// async_hooks.hpp, so a new one is called from here. A hook that reports a fatal finding throws
/// `LaunchFailure`.
namespace warpfuzz::emulator::hooks {

// Decoding.

inline void on_function_decoded(FlowGraph& graph, Function& function, const CheckSet& enabled) {
  checks::allow_atomic_idioms(graph, function, enabled.strict);
  if (enabled.strict) checks::find_volatile_data(graph);
  checks::find_bearings(graph, function);
  checks::plan_overflow_tracking(graph, function, enabled.has(FindingKind::IndexOverflow));
  if (!enabled.has(FindingKind::DataRace)) return;
  checks::find_doubtful_results(graph);
  checks::plan_fragment_tracking(graph, function);
  if (function.syntax->is_kernel) checks::find_spare_threads(graph, function);
}

// Cases and launches.

inline void on_case_begun(Machine& machine) {
  constexpr uint64_t kMaxLogBytes = 64 << 20;
  machine.reporter.begin_case();
  machine.store_log =
      !machine.settings.is_described
          ? nullptr
          : std::make_unique<checks::StoreLog>(std::min(kMaxLogBytes, machine.options.memory_cap / 8));
}
/// The host may have read its results from pinned or managed memory, with no download.
inline void on_case_ended(Machine& machine) {
  if (!machine.memory.has_host_memory()) machine.reporter.pass_on_unseen();
}
inline std::optional<LastStore> last_store(const Machine& machine, std::span<const std::byte> element) {
  return machine.store_log ? machine.store_log->last_store(element) : std::nullopt;
}
inline void flush_findings(const Launch& launch) { launch.machine.reporter.flush(); }
inline void on_suspended(Launch& launch) { launch.records.races.touched_pages().detach(); }
inline void on_resumed(Launch& launch) { launch.records.races.touched_pages().attach(); }

inline std::span<Page* const> touched_pages(Launch& launch) {
  return launch.records.races.touched_pages().all();
}
/// Calls `visit(range)` for the bytes of a touched page that the launch has accessed in that way.
template <class Visit>
void for_each_touched_range(Page& page, AccessKind kind, Visit visit) {
  page.records.touched[static_cast<size_t>(kind)].for_each_run(
      [&](ByteRange range, uint32_t /*site*/) { visit(range); });
}
inline bool was_written(const Page& page) {
  const auto is_touched = [&](AccessKind kind) {
    return !page.records.touched[static_cast<size_t>(kind)].hull().empty();
  };
  return is_touched(AccessKind::Write) || is_touched(AccessKind::AtomicWrite);
}
inline uint64_t findings_made(const Machine& machine) { return machine.reporter.findings_made(); }
inline std::vector<TouchedRange> footprint(Launch& launch, bool masks_stores) {
  return launch.records.races.touched_pages().footprint(masks_stores);
}
inline std::vector<TouchedRange> early_footprint(Launch& launch) {
  checks::EarlyAccesses* early = launch.records.races.early_accesses();
  return early != nullptr ? early->footprint() : std::vector<TouchedRange>();
}

// Scheduling.

inline void on_warp_started(Warp& warp) { warp.records.reset(); }
inline void on_lanes_running(Warp& warp) { warp.records.loops.ran |= warp.active; }
inline void on_lanes_exited(Warp& warp, LaneMask lanes) {
  if (warp.launch->kernel.is_asynchronous) {
    warp.block->records.async().last_exit = warp.next - 1;
    warp.block->records.async().last_exiting_thread = warp.index * kWarpSize + first_lane(lanes);
  }
  warp.records.barriers_passed = warp.block->records.barriers_passed;
}
/// It comes once the block's whole cluster has ended.
inline void on_block_finished(Launch& launch, Block& block) {
  checks::judge_barrier_counts(block);
  if (!launch.kernel.is_asynchronous) return;
  checks::judge_warpgroups(block);
  checks::judge_exit(block);
  launch.records.races.proxy_fences().forget_shared_memory_of(block);
}
[[noreturn]] inline void on_block_deadlocked(Block& block) { checks::report_deadlock(block); }
/// After each round, it says whether every lane that still runs is proven to repeat itself. `age` counts the
/// instructions since a block last started or the launch was woken.
inline bool proves_hang(Launch& launch, uint64_t executed, uint64_t age) {
  return launch.records.cycles.proves_hang(launch, age) || launch.records.hangs.proves_hang(executed);
}
/// Whether the launch seems only to undo and redo its own stores.
inline bool seems_to_cycle(const Launch& launch) { return launch.records.cycles.suspects_one(); }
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
  if ((in.watch & WatchProduct) != 0 && lanes != 0) checks::follow_fragments(warp, in, lanes);
  const LaneMask overflowing =
      (in.watch & WatchOverflow) != 0 ? checks::lanes_that_may_overflow(warp, in) & lanes : 0;
  if (overflowing != 0 || warp.frame->shadow.may_concern(in))
    checks::follow_values(warp, in, lanes, overflowing);
}
inline bool watches_loops(const Launch& launch) {
  return launch.records.hangs.is_watching() || launch.records.cycles.is_watching();
}
inline void on_backward_branch(Warp& warp, const Instruction& branch) {
  checks::LaunchRecords& records = warp.launch->records;
  if (records.cycles.is_watching()) records.cycles.on_backward_branch(warp, branch);
  if (records.hangs.is_watching()) records.hangs.on_backward_branch(warp, branch);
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

/// Gives those of `lanes` whose access must be dropped.
inline LaneMask on_bad_addresses(const Access& access, LaneMask lanes) {
  for (const uint32_t lane : each_lane(lanes)) {
    if (checks::tolerates_overhang(access, lane)) {
      lanes &= ~kLaneBit[lane];
    } else {
      checks::report_bad_address(access, lane);
    }
  }
  return lanes;
}
/// `bytes` have been copied from `from`, which lies in `source` unless it is the host's, to the host's `to`.
inline void on_download(Machine& machine, uint64_t to, MemoryObject* source, uint64_t from,
                        std::span<const std::byte> bytes) {
  if (machine.store_log) machine.store_log->add_download(to, from, bytes);
  if (source == nullptr) return;
  machine.reporter.note_download();
  for (const Instruction* origin : source->take_derived(from, bytes.size()))
    machine.reporter.pass_on_deferred(origin);
}
inline void on_device_copy(Machine& machine, uint64_t to, uint64_t from, uint64_t size) {
  if (machine.store_log) machine.store_log->add_copy(to, from, size);
}
/// An upload or a memset has written the bytes.
inline void on_host_write(Machine& machine, uint64_t to, uint64_t size) {
  if (machine.store_log) machine.store_log->add_host_write(to, size);
}
/// An argument or a result has been copied within a lane's stack.
inline void on_value_passed(Warp& warp, uint32_t lane, uint32_t to, uint32_t from, uint32_t size) {
  if (!warp.records.stored_marks.empty()) checks::pass_marks(warp, lane, to, from, size);
}
inline void on_bad_free(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address) {
  checks::report_bad_free(warp, in, lane, address);
}
/// Whether the three hooks that follow may stand for `on_load` or `on_store`. Each comes before its access,
/// and if it says false, that must be made as any other is.
inline bool allows_short_cuts(const Warp& warp, const Instruction& in) {
  return in.is_plain_access && !warp.launch->records.cycles.is_watching();
}
inline bool holds_marks(const checks::LaunchRecords& records, const Page& page) {
  return !records.stored_marks.empty() && records.stored_marks.contains(&page);
}
inline bool on_run_of_loads(const Warp& warp, const Instruction& in, Page& page, const Run& run) {
  checks::LaunchRecords& records = warp.launch->records;
  return !page.unset.any(run) && !holds_marks(records, page) &&
         records.races.on_run(warp, in, page, run, false);
}
/// The values that are stored must be clean.
inline bool on_run_of_stores(const Warp& warp, const Instruction& in, Page& page, const Run& run) {
  checks::LaunchRecords& records = warp.launch->records;
  return records.store_log == nullptr && !holds_marks(records, page) &&
         records.races.on_run(warp, in, page, run, true);
}
/// One lane loads from global memory.
inline bool on_lone_load(Launch& launch, Page& page, ByteRange range, uint32_t site) {
  return page.unset.get(range.begin, range.size()) == 0 && !holds_marks(launch.records, page) &&
         launch.records.races.on_lone_load(page, range, site);
}

/// These ask the processor for what an access to the page will need, and then for what one byte of it will.
inline void prefetch_records(const Page& page) {
  __builtin_prefetch(&page.records.history.last_write);
  __builtin_prefetch(page.records.touched.data());
}
inline void prefetch_records(const Page& page, uint32_t offset) {
  const checks::AccessHistory& history = page.records.history;
  if (history.form != checks::HistoryForm::Cells) return;
  for (const auto* cells : {&history.last_write, &history.others[0], &history.others[1]}) {
    if (*cells) __builtin_prefetch(&(*cells)[offset >> history.shift]);
  }
}

inline void follow_store(const Access& access, LaneMask stored) {
  checks::LaunchRecords& records = access.warp.launch->records;
  if (records.cycles.is_watching()) records.cycles.on_store(access, stored);
  if (records.store_log != nullptr) records.store_log->add_store(access, stored);
}

inline bool may_hold_marks(const Access& access) {
  return access.space == ptx::Space::Local ? !access.warp.records.stored_marks.empty()
                                           : !access.warp.launch->records.stored_marks.empty();
}

inline void on_load(const Access& access, std::span<const Operand> values) {
  if (access.page->unset.any(access)) checks::load_unset_bytes(access, values);
  if (may_hold_marks(access)) checks::load_marks(access, values);
  if (!access.is_visible_to_others()) return;
  checks::LaunchRecords& records = access.warp.launch->records;
  if (records.cycles.is_watching()) records.cycles.on_load(access);
  if (access.use.strong) records.order.acquire(access);
  records.races.on_load(access, values);
}

inline void on_store(const Access& access, std::span<const Operand> values, LaneMask changed) {
  const bool is_marked = access.warp.frame->shadow.any_marked(values, access.lanes);
  if (access.page->unset) access.page->unset.clear(access);
  if (is_marked) checks::store_unset_bytes(access, values);
  if (is_marked || may_hold_marks(access)) checks::store_marks(access, values);
  if (!access.is_visible_to_others()) return;
  checks::LaunchRecords& records = access.warp.launch->records;
  follow_store(access, access.lanes);
  records.races.on_store(access, access.lanes, changed);
  if (!access.use.strong) return;
  records.order.publish(access, access.lanes);
  records.order.publish_finished_loads(access);
}

inline void on_atomic(const Access& access, LaneMask stored, LaneMask changed) {
  const ShadowFile& shadows = access.warp.frame->shadow;
  if (access.page->unset.any(access) || shadows.may_concern(access.instruction))
    checks::update_unset_bytes(access, stored);
  if (!access.is_visible_to_others()) return;
  checks::LaunchRecords& records = access.warp.launch->records;
  if (records.cycles.is_watching()) records.cycles.on_load(access);
  follow_store(access, access.use.polls ? changed : stored);
  if (access.use.reads) records.order.acquire(access);
  records.races.on_store(access, access.use.polls ? changed : stored, changed);
  // Lanes of one instruction also see each other's updates.
  if (records.order.publish(access, stored) && access.use.reads && !std::has_single_bit(access.lanes))
    records.order.acquire(access);
}

// Textures and surfaces.

inline void on_bad_handle(const Warp& warp, const Instruction& in, uint32_t lane, const Allocation* found,
                          MemoryKind wanted) {
  checks::report_bad_handle(warp, in, lane, found, wanted);
}
inline void on_bad_surface_access(const Warp& warp, const Instruction& in, uint32_t lane,
                                  const Allocation& object, std::array<int64_t, 3> place, int64_t bytes) {
  checks::report_bad_surface_access(warp, in, lane, object, place, bytes);
}
/// The user has accepted one of those two faults, so these registers hold nothing that was read.
inline void on_results_dropped(Warp& warp, std::span<const Operand> results, LaneMask lanes) {
  for (const Operand& result : results) checks::mark_as_poison(warp, result, lanes);
}
/// The image has other dimensions than the instruction takes it for, or has no texels at all.
inline void on_wrong_geometry(const Warp& warp, const Instruction& in, uint32_t lane,
                              const Allocation& object, Geometry used_as) {
  checks::report_wrong_geometry(warp, in, lane, object, used_as);
}
inline void on_fetch_outside(const Warp& warp, const Instruction& in, uint32_t lane,
                             const Allocation& object) {
  checks::report_fetch_outside(warp, in, lane, object);
}
/// Some bytes of each lane's texel go into `result`, perhaps with those of other texels. `on_load` follows.
inline void on_texel_channel(const Access& access, const Operand& result, uint32_t offset, uint32_t bytes,
                             bool is_converted) {
  if (access.page->unset.any(access)) checks::load_unset_channel(access, result, offset, bytes, is_converted);
}

// Asynchronous copies.

inline void on_poison_copied(const Access& destination, uint32_t lane) {
  checks::copy_poison(destination, lane);
}
inline void on_copy_started(const Access& access) {
  access.warp.launch->records.races.on_store(access, access.lanes, access.lanes);
}
inline void on_copies_committed(Warp& warp, LaneMask lanes) {
  for (checks::CopyInFlight& copy : warp.records.copies) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) copy.ages[lane] += has_lane(lanes, lane) ? 1 : 0;
  }
}

/// The copies that are at least `age` groups old have landed.
inline void on_copies_awaited(Warp& warp, LaneMask lanes, uint32_t age) {
  warp.launch->records.races.on_copies_awaited(warp, lanes, age);
}

inline void on_unset_bytes_copied(const Access& source, uint32_t from, const Access& destination, uint32_t to,
                                  uint32_t bytes, bool combines) {
  checks::copy_unset_bytes(source, from, destination, to, bytes, combines);
}
inline void on_bulk_access(const Warp& warp, const Instruction& in, uint32_t lane, const MemoryUse& use,
                           const checks::PageChunks& part, const checks::Completion& completion) {
  checks::LaunchRecords& records = warp.launch->records;
  records.races.on_bulk_access(warp, in, lane, use, part, completion);
  if (records.store_log == nullptr || !use.writes || window_of(part.page->address) == kSharedWindow) return;
  part.for_each_run([&](ByteRange run) {
    records.store_log->add_bulk_store(warp, in, lane, part.page->address + run.begin, run.size());
  });
}

// Synchronisation.

inline void on_peer_access(const Access& access) { checks::visit_peer(access); }
inline void on_barrier_operation(const Access& access) {
  checks::CycleDetector& cycles = access.warp.launch->records.cycles;
  if (cycles.is_watching()) cycles.on_load(access);
  if (cycles.is_watching() && access.use.writes) cycles.on_store(access, access.lanes);
}
inline void on_cluster_barrier_opened(Block& block) {
  checks::AsyncBlockRecords& records = block.cluster.front()->records.async();
  records.cluster_completed = records.cluster_gathering;
}

inline void on_block_barrier(Launch& launch, Block& block, const Barrier& barrier) {
  ++block.records.barriers_passed;
  if (barrier.may_have_other_sites) checks::judge_barrier_sites(block);
  launch.records.order.pass_block_barrier(block);
  launch.records.races.on_block_barrier(block);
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
inline void on_acquire_fence(Warp& warp, LaneMask lanes, Scope scope) {
  warp.launch->records.order.acquire_all(warp, lanes, scope);
}
/// It releases only.
inline void on_fence(Warp& warp, LaneMask lanes, Scope scope) {
  warp.launch->records.order.fence(warp, lanes, scope);
}

}  // namespace warpfuzz::emulator::hooks
