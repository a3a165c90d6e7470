#include "backend/emulator/checks/data_race.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "backend/emulator/checks/access_history.hpp"
#include "backend/emulator/checks/plain_accesses.hpp"
#include "backend/emulator/checks/race_finding.hpp"
#include "backend/emulator/checks/row_history.hpp"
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
  return use.strong ? StampStrong | (use.scope == Scope::Block ? StampBlockScope : 0) : 0;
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

bool RaceDetector::is_ordered(Stamp earlier, const Warp& warp, uint32_t lane) const {
  return (earlier & StampInFlight) == 0 &&
         launch_.records.order.precedes(format_.time_of(earlier, warp.block->ordinal), warp, lane);
}

bool RaceDetector::may_overlap(Stamp earlier, Stamp later, bool changed) const {
  if (((earlier | later) & StampWrite) == 0) return true;
  if ((earlier & later & StampStrong) != 0)
    return ((earlier | later) & StampBlockScope) == 0 || format_.distance(earlier, later) < 3;
  const bool both_plain_stores =
      (earlier & later & StampWrite) != 0 && ((earlier | later) & StampStrong) == 0;
  return both_plain_stores && !changed && !launch_.machine.options.report_same_value_stores;
}

void RaceDetector::judge_cell(const Visit& visit, uint32_t lane, uint32_t cell, bool changed) {
  Page& page = *visit.access.page;
  const Stamp own = visit.stamp(lane);
  for_each_stamp(page, cell << page.history.shift, 1U << page.history.shift, [&](Stamp& earlier) {
    if (earlier == 0) return;
    if (is_ordered(earlier, visit.access.warp, lane)) {
      if (supersedes(own, earlier)) earlier = 0;
    } else if (reports_ && !may_overlap(earlier, own, changed)) {
      on_conflict(visit, lane, cell, earlier);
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

void RaceDetector::on_conflict(const Visit& visit, uint32_t lane, uint32_t cell, Stamp earlier) {
  const Page& page = *visit.access.page;
  const uint32_t offset = cell << page.history.shift;
  if (visit.doubtful != nullptr) {
    visit.doubtful->lanes[lane].rival = earlier;
  } else if ((earlier & StampDoubtful) == 0) {
    report(visit.access.warp, visit.stamp(lane), earlier, page.address + offset);
  } else if (DoubtfulLoad::Lane* load = find_doubtful(earlier, visit.access.warp, page, offset)) {
    load->rival = visit.stamp(lane);
  }
}

void RaceDetector::report(const Warp& warp, Stamp own, Stamp other, uint64_t address) {
  // The lanes of a warp mostly race alike, one after another.
  const std::tuple race(format_.site_of(own), format_.site_of(other), address >> kPageShift);
  if (std::exchange(last_race_, race) != race) report_race(warp, format_, own, other, address);
}

void RaceDetector::record_doubtful(const Access& access, const Operand& value, uint32_t element) {
  Warp& warp = access.warp;
  std::vector<DoubtfulLoad>& loads = warp.records.doubtful_loads;
  auto load = std::ranges::find_if(loads, [&](const DoubtfulLoad& known) {
    return known.instruction == &access.instruction && known.element == element;
  });
  if (load == loads.end())
    load = loads.insert(load, {.instruction = &access.instruction, .element = element});
  Visit visit = begin_visit(access, element * value.bytes, value.bytes, StampDoubtful);
  visit.doubtful = &*load;
  load->unconfirmed |= access.lanes;
  for (const uint32_t lane : each_lane(access.lanes)) {
    load->lanes[lane] = {access.page, access.offsets[lane] + visit.offset, visit.stamp(lane), 0};
  }
  warp.frame->shadow.for_each_state(value, access.lanes, [&](LaneMask alike, Shadow shadow) {
    shadow.loads = mark_of(access.instruction, element);
    warp.frame->shadow.set_lanes(value, alike, shadow);
  });
  record(visit, access.lanes, 0);
}

[[gnu::noinline]] void RaceDetector::start_rows_for(const Instruction& in, const CoalescedAccess& coalesced) {
  if (!coalesced.is_shared) global_histories_.add(*coalesced.page);
  start_rows(launch_.machine.memory.meter(), *coalesced.page, in.memory.bytes);
}

bool RaceDetector::on_coalesced_access(const Warp& warp, const Instruction& in,
                                       const CoalescedAccess& coalesced) {
  if (!reports_ && (coalesced.is_shared || !wants_footprint_)) return true;
  const AccessHistory& history = coalesced.page->history;
  if (history.form == HistoryForm::None) start_rows_for(in, coalesced);
  if (history.form != HistoryForm::Rows || 1U << history.shift != in.memory.bytes) return false;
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
  const uint32_t doubtful = access.use.strong || values.empty() ? 0 : access.instruction.doubtful_results;
  if (doubtful == 0)
    return record(begin_visit(access, 0, access.use.bytes, flags_of(access.use)), access.lanes, 0);
  for (uint32_t element = 0; element < values.size(); ++element) {
    const Operand& value = values[element];
    if (has_lane(doubtful, element)) {
      record_doubtful(access, value, element);
    } else {
      record(begin_visit(access, element * value.bytes, value.bytes, 0), access.lanes, 0);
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
