#include "backend/emulator/checks/data_race.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "backend/emulator/checks/access_history.hpp"
#include "backend/emulator/checks/plain_accesses.hpp"
#include "backend/emulator/checks/race_finding.hpp"
#include "backend/emulator/checks/row_history.hpp"
#include "backend/emulator/checks/spare_threads.hpp"
#include "backend/emulator/execution/coalesced_access.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// Whether whatever would race with `earlier` would race with `later` too, given that they are ordered.
bool supersedes(Stamp later, Stamp earlier) {
  const auto has = [](Stamp stamp, uint32_t flag) { return (stamp & flag) != 0; };
  return (has(later, StampWrite) || !has(earlier, StampWrite)) &&
         (!has(later, StampStrong) ||
          (has(earlier, StampStrong) && has(later, StampBlockScope) >= has(earlier, StampBlockScope))) &&
         (!has(later, StampDoubtful) || has(earlier, StampDoubtful));
}

uint32_t flags_of(const MemoryUse& use) {
  return use.strong && !use.is_volatile_data ? StampStrong | (use.scope == Scope::Block ? StampBlockScope : 0)
                                             : 0;
}

bool may_be_stale(const MemoryUse& use) { return !use.writes && !use.strong && !use.bypasses_l1; }

bool is_plain_store(Stamp stamp) {
  return (stamp & (StampWrite | StampStrong | StampInFlight)) == StampWrite;
}

PlainOrder plain_order(const StampFormat& format, const Block& block) {
  return {format.start_of_block(block.ordinal), format.span_before(block.records.settled),
          format.identity_bits()};
}

uint64_t mark_of(const Instruction& in, uint32_t element) {
  return uint64_t{1} << ((in.site + element * 17) % 64);
}

template <class Visit>
void for_each_stamp(Page& page, uint32_t offset, uint32_t bytes, Visit visit) {
  AccessHistory& history = page.history;
  for (const MeteredArray<Stamp>* cells : history.cell_arrays()) {
    if (!*cells) continue;
    for (uint32_t cell = offset >> history.shift; cell < (offset + bytes) >> history.shift; ++cell)
      visit((*cells)[cell]);
  }
}

}  // namespace

/// Some bytes of each lane's access to one page.
struct RaceDetector::Visit {
  const Access& access;
  uint32_t offset;
  uint32_t bytes;
  Stamp lane_zero;
  uint64_t lane_step;
  DoubtfulLoad* doubtful = nullptr;

  Stamp stamp(uint32_t lane) const { return lane_zero + lane * lane_step; }
  uint32_t first_cell(uint32_t lane) const {
    return (access.offsets[lane] + offset) >> access.page->history.shift;
  }
};

RaceDetector::RaceDetector(Launch& launch, bool wants_footprint)
    : launch_(launch),
      format_(launch.shape.grid.volume(), launch.kernel.memory_sites.size()),
      reports_(launch.checks.has(FindingKind::DataRace)),
      has_guesses_(reports_ && launch.kernel.has_guesses),
      wants_footprint_(wants_footprint),
      global_histories_(launch.machine.memory.meter(), format_) {}

bool RaceDetector::records(const Access& access) const {
  return reports_ || (wants_footprint_ && access.space == ptx::Space::Global);
}

RaceDetector::Visit RaceDetector::begin_visit(const Access& access, uint32_t offset, uint32_t bytes,
                                              uint32_t flags) {
  const Warp& warp = access.warp;
  if (access.space == ptx::Space::Global) {
    global_histories_.prepare_cells(*access.page, bytes, access.lanes);
  } else if (!access.page->history.has_cells_for(bytes)) {
    fit_cells(launch_.machine.memory.meter(), format_, *access.page, bytes);
  }
  return {access, offset, bytes,
          format_.make(warp.block->ordinal, warp.records.clocks.now, warp.index * kWarpSize,
                       warp.site_of(access.instruction), flags),
          format_.lane_step()};
}

void RaceDetector::record(const Visit& visit, LaneMask lanes, LaneMask changed) {
  const Access& access = visit.access;
  AccessHistory& history = access.page->history;
  MemoryMeter& meter = launch_.machine.memory.meter();
  const bool writes = (visit.lane_zero & StampWrite) != 0;
  history.has_write |= writes;
  if (access.use.non_coherent && history.has_write && visit.doubtful == nullptr && reports_)
    judge_non_coherent_load(visit);
  require_cells(meter, *access.page, writes ? history.last_write : history.others[0]);
  const bool plain = (visit.lane_zero & (StampStrong | StampDoubtful | StampInFlight)) == 0;
  const PlainOrder order = plain_order(format_, *access.warp.block);
  // Many lanes often update one counter. Unless they differ in what they have seen, only the first two and
  // the last are recorded, as many as a cell can remember.
  const WarpClocks& clocks = access.warp.records.clocks;
  if (access.use.strong && !clocks.known && !clocks.between) {
    const LaneMask inner = inner_lanes(access, lanes);
    lanes &= ~(inner & inner << 1);
  }
  for (uint32_t part = 0; part < visit.bytes >> history.shift; ++part) {
    const PlainAccess step{access, visit.offset + (part << history.shift), visit.lane_zero, visit.lane_step,
                           order};
    const LaneMask left = !plain   ? lanes
                          : writes ? record_plain_stores(step, lanes)
                                   : record_plain_loads(meter, step, lanes);
    for (const uint32_t lane : each_lane(left))
      judge_cell(visit, lane, visit.first_cell(lane) + part, has_lane(changed, lane));
  }
}

bool RaceDetector::is_ordered(Stamp earlier, const Warp& warp, uint32_t lane, bool may_be_stale) const {
  return (earlier & StampInFlight) == 0 &&
         launch_.records.order.precedes(format_.time_of(earlier, warp.block->ordinal), warp, lane,
                                        may_be_stale);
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
  return (earlier & later & StampStrong) != 0 &&
         (((earlier | later) & StampBlockScope) == 0 || format_.distance(earlier, later) < 3);
}

/// Threads that store one value may also read it back. A cell cannot remember all who stored, so a reader
/// counts as one of them if any of its warp did.
bool RaceDetector::is_among_equal_stores(const Visit& visit, uint32_t lane, uint32_t cell, Stamp earlier,
                                         bool changed) const {
  const Stamp own = visit.stamp(lane);
  if (launch_.machine.options.report_same_value_stores || changed || ((own | earlier) & StampStrong) != 0)
    return false;
  if ((own & earlier & StampWrite) != 0) return true;
  Page& page = *visit.access.page;
  const Warp& warp = visit.access.warp;
  int stores = 0;
  bool has_unordered_store = false;
  bool reader_has_stored = false;
  for_each_stamp(page, cell << page.history.shift, 1U << page.history.shift, [&](Stamp stamp) {
    if (!is_plain_store(stamp)) return;
    const bool ordered = is_ordered(stamp, warp, lane);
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
  const Access& access = visit.access;
  const AccessHistory& history = access.page->history;
  for (const uint32_t lane : each_lane(history.last_write ? access.lanes : 0)) {
    for (uint32_t part = 0; part < visit.bytes >> history.shift; ++part) {
      const uint32_t cell = visit.first_cell(lane) + part;
      const Stamp write = history.last_write[cell];
      if (write != 0 && is_ordered(write, access.warp, lane, true))
        report(access.warp, visit.stamp(lane), write, access.page->address + (cell << history.shift),
               Conflict::NonCoherent);
    }
  }
}

void RaceDetector::judge_cell(const Visit& visit, uint32_t lane, uint32_t cell, bool changed) {
  Page& page = *visit.access.page;
  const Stamp own = visit.stamp(lane);
  const bool is_stale = may_be_stale(visit.access.use);
  for_each_stamp(page, cell << page.history.shift, 1U << page.history.shift, [&](Stamp& earlier) {
    if (earlier == 0) return;
    if (is_ordered(earlier, visit.access.warp, lane, is_stale)) {
      if (supersedes(own, earlier)) earlier = 0;
    } else if (reports_ && !may_overlap(earlier, own)) {
      on_conflict(visit, lane, cell, earlier, changed);
    } else if (has_guesses_ && (visit.access.use.is_guess ? (earlier & StampWrite) != 0
                                                          : (own & StampWrite) != 0 && is_guess(earlier))) {
      report(visit.access.warp, own, earlier, page.address + (cell << page.history.shift), Conflict::Guess);
    }
  });
  const Stamp other = (own & StampWrite) != 0 ? std::exchange(page.history.last_write[cell], own) : own;
  if (other != 0) keep_other(launch_.machine.memory.meter(), format_, page, cell, other);
}

DoubtfulLoad::Lane* RaceDetector::find_doubtful(Stamp stamp, const Warp& observer, const Page& page,
                                                uint32_t offset) {
  const AccessTime moment = format_.time_of(stamp, observer.block->ordinal);
  Block* block = launch_.find_resident(moment.block);
  if (block == nullptr) return nullptr;
  const uint32_t lane = moment.thread % kWarpSize;
  for (DoubtfulLoad& load : block->warps()[moment.thread / kWarpSize].records.doubtful_loads) {
    DoubtfulLoad::Lane& candidate = load.lanes[lane];
    if (has_lane(load.unconfirmed, lane) && candidate.stamp == stamp && candidate.page == &page &&
        offset - candidate.offset < load.instruction->results[load.element].bytes) {
      return &candidate;
    }
  }
  return nullptr;
}

void RaceDetector::on_conflict(const Visit& visit, uint32_t lane, uint32_t cell, Stamp earlier,
                               bool changed) {
  const Page& page = *visit.access.page;
  const uint32_t offset = cell << page.history.shift;
  const Warp& warp = visit.access.warp;
  if (launch_.records.order.was_acknowledged(format_.time_of(earlier, warp.block->ordinal), warp, lane)) {
    if ((earlier & StampDoubtful) == 0)
      report(warp, visit.stamp(lane), earlier, page.address + offset, Conflict::Acknowledged);
  } else if (is_in_lockstep(earlier, visit.stamp(lane))) {
    if ((earlier & StampDoubtful) == 0)
      report(warp, visit.stamp(lane), earlier, page.address + offset, Conflict::Lockstep);
  } else if (is_among_equal_stores(visit, lane, cell, earlier, changed)) {
    report(visit.access.warp, visit.stamp(lane), earlier, page.address + offset, Conflict::EqualStores);
  } else if (visit.doubtful != nullptr) {
    visit.doubtful->lanes[lane].rival = earlier;
  } else if ((earlier & StampDoubtful) == 0) {
    const bool is_flagged = may_be_stale(visit.access.use) && is_ordered(earlier, visit.access.warp, lane);
    report(visit.access.warp, visit.stamp(lane), earlier, page.address + offset,
           is_flagged ? Conflict::NotAcquired : Conflict::Unordered);
  } else if (DoubtfulLoad::Lane* load = find_doubtful(earlier, visit.access.warp, page, offset)) {
    load->rival = visit.stamp(lane);
  }
}

void RaceDetector::report(const Warp& warp, Stamp own, Stamp other, uint64_t address, Conflict conflict) {
  // The lanes of a warp mostly race alike, one after another.
  const std::tuple race(format_.site_of(own), format_.site_of(other), address >> kPageShift, conflict);
  if (std::exchange(last_race_, race) != race) report_race(warp, format_, own, other, address, conflict);
}

void RaceDetector::record_doubtful(const Access& access, LaneMask lanes, const Operand& value,
                                   uint32_t element) {
  Warp& warp = access.warp;
  std::vector<DoubtfulLoad>& loads = warp.records.doubtful_loads;
  auto load = std::ranges::find_if(loads, [&](const DoubtfulLoad& known) {
    return known.instruction == &access.instruction && known.element == element;
  });
  if (load == loads.end())
    load = loads.insert(load, {.instruction = &access.instruction, .element = element});
  Visit visit = begin_visit(access, element * value.bytes, value.bytes, StampDoubtful);
  visit.doubtful = &*load;
  load->unconfirmed |= lanes;
  for (const uint32_t lane : each_lane(lanes)) {
    load->lanes[lane] = {access.page, access.offsets[lane] + visit.offset, visit.stamp(lane), 0};
  }
  warp.frame->shadow.for_each_state(value, lanes, [&](LaneMask alike, Shadow shadow) {
    shadow.loads = mark_of(access.instruction, element);
    warp.frame->shadow.set_lanes(value, alike, shadow);
  });
  record(visit, lanes, 0);
}

[[gnu::noinline]] void RaceDetector::start_rows_for(const Instruction& in, const CoalescedAccess& coalesced) {
  if (!coalesced.is_shared) global_histories_.add(*coalesced.page);
  start_rows(launch_.machine.memory.meter(), *coalesced.page, in.memory.bytes);
}

bool RaceDetector::on_coalesced_access(const Warp& warp, const Instruction& in,
                                       const CoalescedAccess& coalesced) {
  if (!reports_ && (coalesced.is_shared || !wants_footprint_)) return true;
  AccessHistory& history = coalesced.page->history;
  if (in.memory.non_coherent && history.has_write) return false;
  if (history.form == HistoryForm::None) start_rows_for(in, coalesced);
  if (history.form != HistoryForm::Rows || 1U << history.shift != in.memory.bytes) return false;
  history.has_write |= in.memory.writes;
  const uint32_t cell = coalesced.offset >> history.shift;
  const uint64_t cells = low_bits(coalesced.lane_count) << (cell % kWarpSize);
  const uint64_t step = format_.lane_step();
  const Stamp first = format_.make(warp.block->ordinal, warp.records.clocks.now,
                                   warp.index * kWarpSize + coalesced.first_lane, warp.site_of(in),
                                   in.memory.writes ? StampWrite : 0);
  const Stamp cell_zero = first - cell % kWarpSize * step;
  HistoryRow* const row = &history.rows[cell / kWarpSize];
  const auto next_cells = static_cast<LaneMask>(cells >> kWarpSize);
  static_assert(HistoryRow::kRuns == 3);
  if ((next_cells | row->cells[0] | row->cells[1] | row->cells[2]) == 0) {
    row->cell_zero[0] = cell_zero;
    row->cells[0] = static_cast<LaneMask>(cells);
    return true;
  }
  const PlainOrder order = plain_order(format_, *warp.block);
  return record_in_row(row[0], {static_cast<LaneMask>(cells), cell_zero, step, coalesced.is_shared}, order) &&
         (next_cells == 0 ||
          record_in_row(row[1], {next_cells, cell_zero + kWarpSize * step, step, coalesced.is_shared},
                        order));
}

void RaceDetector::on_load(const Access& access, std::span<const Operand> values) {
  if (!records(access)) return;
  const Instruction& in = access.instruction;
  const LaneMask lanes =
      access.lanes & (in.spare_threads == 0 ? kAllLanes : lanes_that_count(access.warp, in));
  if (lanes == 0) return;
  const uint32_t doubtful = access.use.strong || values.empty() ? 0 : access.instruction.doubtful_results;
  if (doubtful == 0) return record(begin_visit(access, 0, access.use.bytes, flags_of(access.use)), lanes, 0);
  for (uint32_t element = 0; element < values.size(); ++element) {
    const Operand& value = values[element];
    if (has_lane(doubtful, element)) {
      record_doubtful(access, lanes, value, element);
    } else {
      record(begin_visit(access, element * value.bytes, value.bytes, 0), lanes, 0);
    }
  }
}

void RaceDetector::on_store(const Access& access, LaneMask stored, LaneMask changed) {
  if (!records(access)) return;
  const uint32_t flags = flags_of(access.use);
  if (stored != 0) record(begin_visit(access, 0, access.use.bytes, flags | StampWrite), stored, changed);
  if (stored != access.lanes)
    record(begin_visit(access, 0, access.use.bytes, flags), access.lanes & ~stored, 0);
}

void RaceDetector::confirm_loads(Warp& warp, LaneMask lanes, uint64_t loads) {
  for (DoubtfulLoad& load : warp.records.doubtful_loads) {
    if ((loads & mark_of(*load.instruction, load.element)) == 0) continue;
    for (const uint32_t lane : each_lane(load.unconfirmed & lanes)) {
      const DoubtfulLoad::Lane& made = load.lanes[lane];
      if (made.rival != 0) report(warp, made.stamp, made.rival, made.page->address + made.offset);
      if (made.page->history.form == HistoryForm::Packed) global_histories_.unpack(*made.page);
      const uint32_t shift = made.page->history.shift;
      const uint32_t end = (made.offset + load.instruction->results[load.element].bytes) >> shift;
      for (uint32_t cell = made.offset >> shift; cell < end; ++cell) confirm_cell(warp, lane, made, cell);
    }
    load.unconfirmed &= ~lanes;
  }
}

void RaceDetector::confirm_cell(const Warp& warp, uint32_t lane, const DoubtfulLoad::Lane& load,
                                uint32_t cell) {
  Page& page = *load.page;
  const Stamp confirmed = load.stamp & ~Stamp{StampDoubtful};
  for (const MeteredArray<Stamp>& others : page.history.others) {
    if (!others || others[cell] != load.stamp) continue;
    others[cell] = confirmed;
    return;
  }
  // The cell had no room for it. If the thread has given no order since, a store that came later races too.
  const Stamp write = page.history.last_write ? page.history.last_write[cell] : 0;
  const bool gave_no_order =
      format_.time_of(load.stamp, warp.block->ordinal).clock == warp.records.clocks.now;
  if (write != 0 && gave_no_order && !is_ordered(write, warp, lane)) {
    report(warp, confirmed, write, page.address + load.offset);
  }
  keep_other(launch_.machine.memory.meter(), format_, page, cell, confirmed);
}

void RaceDetector::on_copy_started(const Access& access) {
  if (!reports_) return;
  record(begin_visit(access, 0, access.use.bytes, StampWrite | StampInFlight), access.lanes, access.lanes);
  for (const uint32_t lane : each_lane(access.lanes)) {
    access.warp.records.copies.push_back({&access.instruction, access.page, access.offsets[lane], lane,
                                          access.warp.site_of(access.instruction), 0});
  }
}

void RaceDetector::on_copy_landed(Warp& warp, const CopyInFlight& copy) {
  const auto stamp_with = [&](uint32_t flags) {
    return format_.make(warp.block->ordinal, warp.records.clocks.now, warp.index * kWarpSize + copy.lane,
                        copy.site, flags);
  };
  for_each_stamp(*copy.page, copy.offset, copy.instruction->memory.bytes, [&](Stamp& stamp) {
    if (stamp == stamp_with(StampWrite | StampInFlight)) stamp = stamp_with(StampWrite);
  });
}

}  // namespace warpfuzz::checks
