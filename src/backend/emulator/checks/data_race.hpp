#pragma once

#include <tuple>

#include "backend/emulator/checks/early_accesses.hpp"
#include "backend/emulator/checks/packed_history.hpp"
#include "backend/emulator/checks/proxy_fences.hpp"
#include "backend/emulator/checks/race_finding.hpp"
#include "backend/emulator/checks/touched_pages.hpp"
#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/block.hpp"

namespace warpfuzz::checks {

class Cells;

/// `data-race`: conflicting accesses to shared or global memory that no synchronisation orders, on any
/// schedule in which both occur. It also notes which bytes of global memory the launch touches.
///
/// nvcc hoists loads above the tests that guard them, so a load races only once its value has an effect.
/// Where that is not certain from the code, the load is recorded as doubtful, and its register is marked
/// until `confirm_loads`.
class RaceDetector {
 public:
  RaceDetector(emulator::Launch& launch, bool is_dependent);

  void on_load(const emulator::Access& access, std::span<const emulator::Operand> values) {
    const emulator::Instruction& in = access.instruction;
    if (access.use.agent == emulator::Agent::Copy) return on_copy_started(access);
    if ((in.doubtful_results | in.spare_threads) != 0) return on_doubtful_load(access, values);
    record(access, access, flags_of(access.use), 0);
  }
  /// The access's lanes that are not among `stored` only read, as in a failed compare-and-swap.
  void on_store(const emulator::Access& access, emulator::LaneMask stored, emulator::LaneMask changed) {
    if (access.use.agent == emulator::Agent::Copy) return on_copy_started(access);
    if (stored != access.lanes) return on_partial_store(access, stored, changed);
    record(access, access, flags_of(access.use) | StampWrite, changed);
  }
  /// Takes a run of plain loads or stores before it is made, if that needs no judging.
  bool on_run(const emulator::Warp& warp, const emulator::Instruction& in, emulator::Page& page,
              const emulator::Run& run, bool writes) {
    PageRecords& records = page.records;
    const bool is_global = emulator::window_of(page.address) != emulator::kSharedWindow;
    const uint32_t site = warp.site_of(in);
    const uint32_t flags = writes ? StampWrite : 0;
    if ((is_global && !run.fills_hull()) || (writes && run.step == 0)) return false;
    if (records.history.form == HistoryForm::None) open(page);
    if (records.history.form == HistoryForm::Logs) {
      if (!log(page, {stamp_for(warp, site, flags), settled_for(warp), run}, nullptr, flags, in.memory))
        return false;
    } else if (records.history.form != HistoryForm::Unwatched || (writes && reports_)) {
      return false;
    }
    if (!is_global) return true;
    records.touched[flags].add(meter_, run.hull, site);
    if (early_) early_->add_run(warp, in, page, run, flags);
    return true;
  }
  /// Takes one lane's plain load from global memory, if that needs no judging.
  bool on_lone_load(emulator::Page& page, emulator::ByteRange range, uint32_t site) {
    if (page.records.history.form != HistoryForm::Unwatched || early_) return false;
    page.records.touched[0].add_lane(meter_, range, site);
    return true;
  }
  /// `loads` is `Shadow::loads` of a value that now has an effect.
  void confirm_loads(emulator::Warp& warp, emulator::LaneMask lanes, uint64_t loads);

  /// Lands the copies of `lanes` that are at least `age` groups old.
  void on_copies_awaited(emulator::Warp& warp, emulator::LaneMask lanes, uint32_t age);

  /// Hands the copies of `lanes` over to an mbarrier, and gives what tells of their end. With `only`, it
  /// takes just those of that statement.
  VectorClock bind_copies(emulator::Warp& warp, emulator::LaneMask lanes, const emulator::Instruction* only);

  /// Judges and records what an operation of the asynchronous proxy does to one page.
  void on_bulk_access(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                      const emulator::MemoryUse& use, const PageChunks& part, const Completion& completion);

  /// Gives the stamp of what a lane does now.
  Stamp stamp_of(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                 uint32_t flags) const {
    return stamp_for(warp, in.memory.bytes != 0 ? warp.site_of(in) : 0, flags) + lane * format_.lane_step();
  }
  const StampFormat& format() const { return format_; }
  bool is_ordered(Stamp earlier, const emulator::Warp& warp, uint32_t lane, bool may_be_stale = false) const;
  ProxyFences& proxy_fences() { return proxy_fences_; }
  /// It is null unless the launch is a dependent one.
  EarlyAccesses* early_accesses() { return early_.get(); }

  /// Nothing that a block does to its shared memory can race with what it did before a barrier.
  void on_block_barrier(emulator::Block& block);

  TouchedPages& touched_pages() { return touched_pages_; }

 private:
  /// Some lanes' accesses to one page, while they are judged.
  struct Visit {
    const emulator::Access& access;
    const emulator::AccessPattern& pattern;
    Stamp lane_zero;
    emulator::LaneMask changed;
    DoubtfulLoad* doubtful;
  };

  // A log has this many bytes at most. Global memory has many pages, and shared memory's logs are
  // short-lived.
  static constexpr uint32_t kGlobalLogBytes = 4 << 10;
  static constexpr uint32_t kSharedLogBytes = 96 << 10;

  static uint32_t flags_of(const emulator::MemoryUse& use) {
    if (!use.strong || use.is_volatile_data) return 0;
    return StampStrong | (use.scope != emulator::Scope::Device ? StampNarrowScope : 0);
  }
  static SettledClocks settled_for(const emulator::Warp& warp) {
    return {warp.block->records.settled, warp.records.clocks.settled};
  }
  Stamp stamp_for(const emulator::Warp& warp, uint32_t site, uint32_t flags) const {
    return format_.make(warp.block->ordinal,
                        (flags & StampInFlight) != 0 ? StampFormat::kUnbound : warp.records.clocks.now,
                        warp.index * emulator::kWarpSize, site, flags);
  }

  void record(const emulator::Access& access, const emulator::AccessPattern& pattern, uint32_t flags,
              emulator::LaneMask changed, DoubtfulLoad* doubtful = nullptr) {
    static_assert(static_cast<int>(AccessKind::AtomicWrite) == (StampWrite | StampStrong));
    static_assert(static_cast<int>(AccessKind::Write) == StampWrite);
    PageRecords& records = access.page->records;
    const uint32_t site = access.warp.site_of(access.instruction);
    if (records.history.form == HistoryForm::None) open(*access.page);
    if (access.space == ptx::Space::Global && doubtful == nullptr) {
      records.touched[flags & (StampWrite | StampStrong)].add(meter_, pattern, site);
      if (early_)
        early_->add(*access.page, pattern, early_->early_lanes(access.warp, access.use, pattern.lanes), flags,
                    site);
    }
    if (records.history.form == HistoryForm::Unwatched && ((flags & StampWrite) == 0 || !reports_)) return;
    const Visit visit{access, pattern, stamp_for(access.warp, site, flags), changed, doubtful};
    const auto may_log = [&] {
      if ((flags & StampStrong) != 0) return is_plain_atomic(visit);
      return (flags & StampWrite) == 0 || pattern.contiguous || are_apart(pattern);
    };
    if (records.history.form != HistoryForm::Logs || !may_log() ||
        !log(*access.page, {visit.lane_zero, settled_for(access.warp), pattern}, pattern.offsets.data(),
             flags, access.use))
      judge(visit);
  }

  /// Logs an access that plainly races with no earlier one. It gives false for any other.
  bool log(emulator::Page& page, const LoggedAccess& access, const uint32_t* offsets, uint32_t flags,
           const emulator::MemoryUse& use) {
    AccessHistory& history = page.records.history;
    const auto is_clear = [&](const AccessLog& other) {
      // A load through the non-coherent cache may miss even a store that is ordered before it.
      return !other.hull().overlaps(access.hull()) ||
             (!use.non_coherent && other.is_clear_of(access, offsets, format_));
    };
    const bool is_shared = emulator::window_of(page.address) == emulator::kSharedWindow;
    return is_clear(history.stores) && ((flags & StampStrong) != 0 || is_clear(history.atomics)) &&
           ((flags & (StampStrong | StampWrite)) == 0 || is_clear(history.loads)) &&
           history.log_for(flags).append(meter_, access, offsets,
                                         is_shared ? kSharedLogBytes : kGlobalLogBytes);
  }

  /// Whether a strong access races with no other strong one, and has no order but the plain one.
  bool is_plain_atomic(const Visit& visit) const {
    const emulator::Warp& warp = visit.access.warp;
    return !has_guesses_ && !warp.records.clocks.known && !warp.records.clocks.between &&
           !warp.block->records.known.acquired &&
           ((visit.access.space == ptx::Space::Shared && warp.block->cluster.size() == 1) ||
            (visit.lane_zero & StampNarrowScope) == 0);
  }

  void open(emulator::Page& page);
  Cells cells_for(emulator::Page& page, const emulator::AccessPattern& pattern);
  void on_doubtful_load(const emulator::Access& access, std::span<const emulator::Operand> values);
  void record_doubtful(const emulator::Access& access, const emulator::AccessPattern& pattern,
                       const emulator::Operand& value, uint32_t element);
  void on_partial_store(const emulator::Access& access, emulator::LaneMask stored,
                        emulator::LaneMask changed);
  void confirm(const emulator::Warp& warp, const DoubtfulLoad& load, const emulator::AccessPattern& pattern);
  void confirm_cell(const emulator::Warp& warp, uint32_t lane, const DoubtfulLoad& load, uint32_t cell);
  /// An asynchronous copy races with every conflicting access to its source or destination until it has
  /// landed.
  void on_copy_started(const emulator::Access& access);
  /// Gives the copies of `lanes` another stamp, and drops those lanes from `copy`.
  void restamp(CopyInFlight& copy, emulator::LaneMask lanes, Stamp lane_zero);
  void judge_against_bulk_accesses(const Visit& visit);
  void judge_against_cells(const emulator::Warp& warp, uint32_t lane, const PageChunks& part, Stamp own);

  void judge(const Visit& visit);
  void watch_after_all(emulator::Page& page, const emulator::Warp& warp, const emulator::Instruction& in,
                       uint32_t lane);
  void judge_non_coherent_load(const Visit& visit);
  void judge_cell(const Visit& visit, uint32_t lane, uint32_t cell);
  bool is_guess(Stamp stamp) const;
  bool is_in_lockstep(Stamp earlier, Stamp later) const;
  bool may_overlap(Stamp earlier, Stamp later) const;
  bool is_among_equal_stores(const Visit& visit, uint32_t lane, uint32_t cell, Stamp earlier) const;
  void on_conflict(const Visit& visit, uint32_t lane, uint32_t cell, Stamp earlier);
  void note_rival(Stamp doubtful, Stamp rival, const emulator::Access& access, uint32_t offset);
  void report(const emulator::Warp& warp, Stamp own, Stamp other, uint64_t address,
              Conflict conflict = Conflict::Unordered);

  emulator::Launch& launch_;
  emulator::MemoryMeter& meter_;
  StampFormat format_;
  bool reports_;
  bool has_guesses_;
  TouchedPages touched_pages_;
  HistoryPacker packer_;
  ProxyFences proxy_fences_;
  std::unique_ptr<EarlyAccesses> early_;
  /// The last race is known by its two sites, its page and its sort.
  std::tuple<uint32_t, uint32_t, uint64_t, Conflict> last_race_;
};

}  // namespace warpfuzz::checks
