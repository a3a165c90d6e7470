#include "backend/emulator/checks/cells.hpp"
#include "backend/emulator/checks/data_race.hpp"
#include "backend/emulator/checks/spare_threads.hpp"
#include "backend/emulator/execution/launch.hpp"

/// The race detector's part in loads whose values may have no effect.
namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// Forgets the loads whose values no register holds any more, since those can no longer have an effect.
void collect_marks(Warp& warp) {
  WarpRecords& records = warp.records;
  records.marks_in_use = 0;
  for (const std::unique_ptr<Frame>& frame : warp.frames) records.marks_in_use |= frame->shadow.all_loads();
  std::erase_if(records.doubtful_loads,
                [&](const DoubtfulLoad& load) { return (load.mark & records.marks_in_use) == 0; });
}

/// Gives a mark that no register has. Past 64 at once they are shared, and then a load may be confirmed by
/// another.
uint64_t new_mark(Warp& warp) {
  constexpr uint32_t kMarks = 64;
  WarpRecords& records = warp.records;
  const auto is_full = [&] { return records.marks_in_use == ~uint64_t{0}; };
  if (is_full() && records.marks_handed_out >= kMarks / 4) {
    records.marks_handed_out = 0;
    collect_marks(warp);
  }
  const uint64_t mark =
      uint64_t{1} << (is_full() ? records.marks_handed_out % kMarks : std::countr_one(records.marks_in_use));
  ++records.marks_handed_out;
  records.marks_in_use |= mark;
  return mark;
}

}  // namespace

void RaceDetector::on_doubtful_load(const Access& access, std::span<const Operand> values) {
  const Instruction& in = access.instruction;
  const LaneMask lanes =
      access.lanes & (in.spare_threads == 0 ? kAllLanes : lanes_that_count(access.warp, in));
  if (lanes == 0) return;
  const uint32_t doubtful = access.use.strong || values.empty() || !reports_ ? 0 : in.doubtful_results;
  if (doubtful == 0) return record(access, access.part(lanes), flags_of(access.use), 0);
  for (uint32_t element = 0; element < values.size(); ++element) {
    const Operand& value = values[element];
    const AccessPattern pattern = access.part(lanes, element * value.bytes, value.bytes);
    has_lane(doubtful, element) ? record_doubtful(access, pattern, value, element)
                                : record(access, pattern, 0, 0);
  }
}

void RaceDetector::record_doubtful(const Access& access, const AccessPattern& pattern, const Operand& value,
                                   uint32_t element) {
  Warp& warp = access.warp;
  const Instruction& in = access.instruction;
  std::vector<DoubtfulLoad>& loads = warp.records.doubtful_loads;
  const auto is_this_load = [&](const DoubtfulLoad& load) {
    return load.instruction == &in && load.element == element;
  };
  const auto earlier = std::ranges::find_if(loads, is_this_load);
  const uint64_t mark = earlier != loads.end() ? earlier->mark : new_mark(warp);
  DoubtfulLoad* load = nullptr;
  for (DoubtfulLoad& each : loads) {
    if (is_this_load(each)) each.unconfirmed &= ~pattern.lanes;
    if (each.unconfirmed == 0) load = &each;
  }
  if (load == nullptr) load = &loads.emplace_back();
  *load = {pattern,      &in, element, mark, access.page, stamp_for(warp, warp.site_of(in), StampDoubtful),
           pattern.lanes};
  if (early_ && access.space == ptx::Space::Global)
    load->early = early_->early_lanes(warp, access.use, pattern.lanes);
  warp.frame->shadow.for_each_state(value, pattern.lanes, [&](LaneMask alike, Shadow shadow) {
    shadow.loads = mark;
    warp.frame->shadow.set_lanes(value, alike, shadow);
  });
  record(access, pattern, StampDoubtful, 0, load);
}

void RaceDetector::note_rival(Stamp doubtful, Stamp rival, const Access& access, uint32_t offset) {
  const AccessTime moment = format_.time_of(doubtful, access.warp.block->ordinal);
  Block* block = launch_.find_resident(moment.block);
  if (block == nullptr) return;
  const uint32_t lane = moment.thread % kWarpSize;
  for (DoubtfulLoad& load : block->warps()[moment.thread / kWarpSize].records.doubtful_loads) {
    if (has_lane(load.unconfirmed, lane) && load.lane_zero + lane * format_.lane_step() == doubtful &&
        load.page == access.page && load.pattern.range_of(lane).contains({offset, offset + 1}))
      load.add_rival(lane, rival);
  }
}

void RaceDetector::confirm_loads(Warp& warp, LaneMask lanes, uint64_t loads) {
  for (DoubtfulLoad& load : warp.records.doubtful_loads) {
    const LaneMask confirmed = load.unconfirmed & lanes;
    if (confirmed == 0 || (loads & load.mark) == 0) continue;
    confirmed == load.pattern.lanes ? confirm(warp, load, load.pattern)
                                    : confirm(warp, load, load.pattern.part(confirmed));
    load.unconfirmed &= ~lanes;
  }
}

void RaceDetector::confirm(const Warp& warp, const DoubtfulLoad& load, const AccessPattern& pattern) {
  Page& page = *load.page;
  AccessHistory& history = page.records.history;
  for (const uint32_t lane : each_lane(load.rivals.empty() ? 0 : pattern.lanes)) {
    if (load.rivals[lane] == 0) continue;
    report(warp, load.lane_zero + lane * format_.lane_step(), load.rivals[lane],
           page.address + pattern.offsets[lane]);
  }
  if (window_of(page.address) != kSharedWindow) {
    page.records.touched[0].add(meter_, pattern, format_.site_of(load.lane_zero));
    if (early_) early_->add(page, pattern, load.early & pattern.lanes, 0, format_.site_of(load.lane_zero));
  } else if (!launch_.kernel.is_asynchronous &&
             format_.time_of(load.lane_zero, warp.block->ordinal).clock < warp.block->records.settled) {
    return;
  }
  if (history.form == HistoryForm::Unwatched) return;
  if (LoggedAccess* logged = history.loads.find(pattern, load.lane_zero)) {
    logged->lane_zero &= ~Stamp{StampDoubtful};
    return;
  }
  cells_for(page, pattern);
  for (const uint32_t lane : each_lane(pattern.lanes)) {
    const ByteRange range = pattern.range_of(lane);
    for (uint32_t cell = range.begin >> history.shift; cell < range.end >> history.shift; ++cell)
      confirm_cell(warp, lane, load, cell);
  }
}

void RaceDetector::confirm_cell(const Warp& warp, uint32_t lane, const DoubtfulLoad& load, uint32_t cell) {
  const AccessHistory& history = load.page->records.history;
  const Stamp doubtful = load.lane_zero + lane * format_.lane_step();
  const Stamp confirmed = doubtful & ~Stamp{StampDoubtful};
  for (const MeteredArray<Stamp>& others : history.others) {
    if (!others || others[cell] != doubtful) continue;
    others[cell] = confirmed;
    return;
  }
  // The cell had no room for it. If the thread has given no order since, a store that came later races too.
  const Stamp write = history.last_write ? history.last_write[cell] : 0;
  const bool gave_no_order = format_.time_of(doubtful, warp.block->ordinal).clock == warp.records.clocks.now;
  if (write != 0 && gave_no_order && !is_ordered(write, warp, lane))
    report(warp, confirmed, write, load.page->address + load.pattern.offsets[lane]);
  Cells(meter_, format_, *load.page).record(cell, confirmed);
}

}  // namespace warpfuzz::checks
