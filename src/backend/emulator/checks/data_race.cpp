#include "backend/emulator/checks/data_race.hpp"

#include <fmt/core.h>

#include <utility>

#include "backend/emulator/checks/cells.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "support/errors.hpp"

/// Judging an access cell by cell.
namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// Whether whatever would race with `earlier` would race with `later` too, given that they are ordered.
bool supersedes(Stamp later, Stamp earlier) {
  const auto has = [](Stamp stamp, uint32_t flag) { return (stamp & flag) != 0; };
  return (has(later, StampWrite) || !has(earlier, StampWrite)) &&
         (!has(later, StampStrong) ||
          (has(earlier, StampStrong) && has(later, StampNarrowScope) >= has(earlier, StampNarrowScope))) &&
         (!has(later, StampDoubtful) || has(earlier, StampDoubtful));
}

bool may_be_stale(const MemoryUse& use) { return !use.writes && !use.strong && !use.bypasses_l1; }

bool is_plain_store(Stamp stamp) {
  return (stamp & (StampWrite | StampStrong | StampInFlight)) == StampWrite;
}

ByteRange range_of_cell(const Page& page, uint32_t cell) {
  return {cell << page.records.history.shift, (cell + 1) << page.records.history.shift};
}

}  // namespace

RaceDetector::RaceDetector(Launch& launch, bool is_dependent)
    : launch_(launch),
      meter_(launch.machine.memory.meter()),
      format_(launch.shape.grid.volume(), launch.kernel.memory_sites.size()),
      reports_(launch.checks.has(FindingKind::DataRace)),
      has_guesses_(reports_ && launch.kernel.has_guesses),
      packer_(meter_),
      early_(is_dependent ? std::make_unique<EarlyAccesses>(launch) : nullptr) {}

void RaceDetector::open(Page& page) {
  if (window_of(page.address) != kSharedWindow) touched_pages_.add(page);
  const bool can_race = reports_ && launch_.writable.contains(page.address);
  page.records.history.form = can_race ? HistoryForm::Logs : HistoryForm::Unwatched;
}

/// Only a wild pointer, or one that a kernel has put together from pieces, leads here.
void RaceDetector::watch_after_all(Page& page, const Warp& warp, const Instruction& in, uint32_t lane) {
  PageRecords& records = page.records;
  for (const AccessKind kind : {AccessKind::Read, AccessKind::AtomicRead}) {
    if (records.touched[static_cast<size_t>(kind)].hull().empty()) continue;
    const Site site = site_of("", warp, lane, in);
    throw Refusal(
        fmt::format("{} stores, at {}, to memory that it has read, through an address that comes from no "
                    "pointer into that allocation; races with those reads cannot be judged",
                    launch_.kernel.info.name, describe_place(site)));
  }
  records.history.form = HistoryForm::Logs;
}

Cells RaceDetector::cells_for(Page& page, const AccessPattern& pattern) {
  const bool is_global = window_of(page.address) != kSharedWindow;
  if (is_global) packer_.before_use(page, pattern.lanes);
  const bool had_cells = page.records.history.form == HistoryForm::Cells;
  Cells cells(meter_, format_, page);
  cells.fit(pattern.bytes);
  if (is_global && !had_cells) packer_.add(page);
  return cells;
}

void RaceDetector::judge(const Visit& visit) {
  const Access& access = visit.access;
  const AccessPattern& pattern = visit.pattern;
  AccessHistory& history = access.page->records.history;
  if (history.form == HistoryForm::Unwatched)
    watch_after_all(*access.page, access.warp, access.instruction, first_lane(pattern.lanes));
  if (history.asynchronous) judge_against_bulk_accesses(visit);
  Cells cells = cells_for(*access.page, pattern);
  history.has_write |= (visit.lane_zero & StampWrite) != 0;
  if (access.use.non_coherent && history.has_write && visit.doubtful == nullptr)
    judge_non_coherent_load(visit);

  const bool is_plain = (visit.lane_zero & StampStrong) == 0 || is_plain_atomic(visit);
  const PlainOrder order = format_.order_for(visit.lane_zero, settled_for(access.warp));
  for (uint32_t part = 0; part < pattern.bytes >> history.shift; ++part) {
    const LaneMask left =
        is_plain ? cells.record_plainly(pattern, part, visit.lane_zero, order) : pattern.lanes;
    for (const uint32_t lane : each_lane(left))
      judge_cell(visit, lane, (pattern.offsets[lane] >> history.shift) + part);
  }
}

void RaceDetector::on_partial_store(const Access& access, LaneMask stored, LaneMask changed) {
  if (stored != 0) record(access, access.part(stored), flags_of(access.use) | StampWrite, changed);
  record(access, access.part(access.lanes & ~stored), flags_of(access.use), 0);
}

bool RaceDetector::is_ordered(Stamp earlier, const Warp& warp, uint32_t lane, bool may_be_stale) const {
  const AccessTime time = format_.time_of(earlier, warp.block->ordinal);
  const HappensBefore& order = launch_.records.order;
  if ((earlier & StampInFlight) == 0) return order.precedes(time, warp, lane, may_be_stale);
  const Completion landing = {key_of(Clocked::BoundCopies, time.block, time.thread / kWarpSize),
                              time.thread % kWarpSize, format_.binding_of(earlier)};
  return order.lanes_knowing(landing, warp, kLaneBit[lane], may_be_stale) != 0;
}

bool RaceDetector::is_guess(Stamp stamp) const {
  return (stamp & StampWrite) == 0 &&
         launch_.kernel.memory_sites[format_.site_of(stamp)].instruction->memory.is_guess;
}

/// Triton's threads never part ways, and its compiler puts no barrier between a warp's load and its later
/// store.
bool RaceDetector::is_in_lockstep(Stamp earlier, Stamp later) const {
  return launch_.kernel.is_tritons && !launch_.machine.options.checks.strict &&
         (earlier & (StampWrite | StampInFlight)) == 0 && (later & StampWrite) != 0 &&
         format_.distance(earlier, later) < 2;
}

bool RaceDetector::may_overlap(Stamp earlier, Stamp later) const {
  if (((earlier | later) & StampWrite) == 0) return true;
  if ((earlier & later & StampStrong) == 0) return false;
  if (((earlier | later) & StampNarrowScope) == 0 || format_.distance(earlier, later) < 3) return true;
  const auto scope_of = [this](Stamp stamp) {
    return launch_.kernel.memory_sites[format_.site_of(stamp)].instruction->memory.scope;
  };
  const auto cluster_of = [this](Stamp stamp) {
    return position_in(launch_.shape.grid, format_.time_of(stamp, 0).block) / launch_.cluster;
  };
  return std::min(scope_of(earlier), scope_of(later)) == Scope::Cluster &&
         cluster_of(earlier) == cluster_of(later);
}

/// Threads that store one value may also read it back. A cell cannot remember all who stored, so a reader
/// counts as one of them if any of its warp did.
bool RaceDetector::is_among_equal_stores(const Visit& visit, uint32_t lane, uint32_t cell,
                                         Stamp earlier) const {
  const Stamp own = visit.lane_zero + lane * format_.lane_step();
  if (launch_.machine.options.report_same_value_stores || has_lane(visit.changed, lane) ||
      ((own | earlier) & StampStrong) != 0)
    return false;
  if ((own & earlier & StampWrite) != 0) return true;
  Page& page = *visit.access.page;
  int stores = 0;
  bool has_unordered_store = false;
  bool reader_has_stored = false;
  Cells(meter_, format_, page).for_each_stamp(range_of_cell(page, cell), [&](Stamp stamp) {
    if (!is_plain_store(stamp)) return;
    const bool ordered = is_ordered(stamp, visit.access.warp, lane);
    ++stores;
    has_unordered_store |= !ordered;
    reader_has_stored |= ordered || format_.distance(stamp, own) < 2;
  });
  // An earlier read was ordered after that other store of this value, or has been found to race with it.
  return (own & StampWrite) != 0 ? has_unordered_store
                                 : is_plain_store(earlier) && stores > 1 && reader_has_stored;
}

/// A write that is not ordered before the load is an ordinary race, and is found as one.
void RaceDetector::judge_non_coherent_load(const Visit& visit) {
  const Page& page = *visit.access.page;
  const AccessHistory& history = page.records.history;
  for (const uint32_t lane : each_lane(history.last_write ? visit.pattern.lanes : 0)) {
    const ByteRange range = visit.pattern.range_of(lane);
    for (uint32_t cell = range.begin >> history.shift; cell < range.end >> history.shift; ++cell) {
      const Stamp write = history.last_write[cell];
      if (write == 0 || !is_ordered(write, visit.access.warp, lane, true)) continue;
      report(visit.access.warp, visit.lane_zero + lane * format_.lane_step(), write,
             page.address + (cell << history.shift), Conflict::NonCoherent);
    }
  }
}

void RaceDetector::judge_cell(const Visit& visit, uint32_t lane, uint32_t cell) {
  const Access& access = visit.access;
  const Stamp own = visit.lane_zero + lane * format_.lane_step();
  const bool is_stale = may_be_stale(access.use);
  const ByteRange range = range_of_cell(*access.page, cell);
  Cells cells(meter_, format_, *access.page);
  cells.for_each_stamp(range, [&](Stamp& earlier) {
    if (earlier == 0) return;
    if (is_ordered(earlier, access.warp, lane, is_stale)) {
      if (supersedes(own, earlier)) earlier = 0;
    } else if (!may_overlap(earlier, own)) {
      on_conflict(visit, lane, cell, earlier);
    } else if (has_guesses_ && (access.use.is_guess ? (earlier & StampWrite) != 0
                                                    : (own & StampWrite) != 0 && is_guess(earlier))) {
      report(access.warp, own, earlier, access.page->address + range.begin, Conflict::Guess);
    }
  });
  cells.record(cell, own);
}

void RaceDetector::on_conflict(const Visit& visit, uint32_t lane, uint32_t cell, Stamp earlier) {
  const Warp& warp = visit.access.warp;
  const Stamp own = visit.lane_zero + lane * format_.lane_step();
  const uint32_t offset = range_of_cell(*visit.access.page, cell).begin;
  const uint64_t address = visit.access.page->address + offset;
  const bool is_certain = (earlier & StampDoubtful) == 0;
  if (launch_.records.order.was_acknowledged(format_.time_of(earlier, warp.block->ordinal), warp, lane)) {
    if (is_certain) report(warp, own, earlier, address, Conflict::Acknowledged);
  } else if (is_in_lockstep(earlier, own)) {
    if (is_certain) report(warp, own, earlier, address, Conflict::Lockstep);
  } else if (is_among_equal_stores(visit, lane, cell, earlier)) {
    report(warp, own, earlier, address, Conflict::EqualStores);
  } else if (visit.doubtful != nullptr) {
    visit.doubtful->add_rival(lane, earlier);
  } else if (is_certain) {
    const bool is_flagged = may_be_stale(visit.access.use) && is_ordered(earlier, warp, lane);
    report(warp, own, earlier, address, is_flagged ? Conflict::NotAcquired : Conflict::Unordered);
  } else {
    note_rival(earlier, own, visit.access, offset);
  }
}

void RaceDetector::report(const Warp& warp, Stamp own, Stamp other, uint64_t address, Conflict conflict) {
  // The lanes of a warp mostly race alike, one after another.
  const std::tuple race(format_.site_of(own), format_.site_of(other), address >> kPageShift, conflict);
  if (std::exchange(last_race_, race) != race) report_race(warp, format_, own, other, address, conflict);
}

}  // namespace warpfuzz::checks
