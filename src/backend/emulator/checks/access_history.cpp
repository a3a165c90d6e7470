#include "backend/emulator/checks/access_history.hpp"

#include <algorithm>

#include "backend/emulator/checks/row_history.hpp"
#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

void split_cells(MemoryMeter& meter, MeteredArray<Stamp>& cells, uint32_t halvings) {
  if (!cells) return;
  MeteredArray<Stamp> finer(meter, cells.size() << halvings);
  for (size_t cell = 0; cell < finer.size(); ++cell) finer[cell] = cells[cell >> halvings];
  cells = std::move(finer);
}

/// How many kinds of later access it conflicts with.
int danger_of(Stamp stamp) {
  if ((stamp & StampDoubtful) != 0) return 0;
  return ((stamp & StampStrong) != 0 ? 1 : 3) + ((stamp & StampWrite) != 0 ? 1 : 0);
}

constexpr uint32_t kUntouched = 0xff;

/// An `AccessKind`, or `kUntouched`.
uint32_t kind_of(Stamp stamp) {
  const auto flags = static_cast<uint32_t>(stamp & (StampWrite | StampStrong));
  return stamp == 0 || (stamp & StampDoubtful) != 0 ? kUntouched : flags;
}
static_assert(static_cast<int>(AccessKind::AtomicWrite) == (StampWrite | StampStrong));
static_assert(static_cast<int>(AccessKind::Write) == StampWrite);

/// The first cell from `first` on whose kind differs from that of `first`.
size_t end_of_run(const MeteredArray<Stamp>& cells, size_t first) {
  const Stamp* stamps = cells.data();
  const uint32_t kind = kind_of(stamps[first]);
  size_t cell = first;
  for (; cell + kWarpSize <= cells.size(); cell += kWarpSize) {
    const LaneMask other = lanes_where([&](uint32_t step) { return kind_of(stamps[cell + step]) != kind; });
    if (other != 0) return cell + first_lane(other);
  }
  while (cell < cells.size() && kind_of(stamps[cell]) == kind) ++cell;
  return cell;
}

void append_runs(const StampFormat& format, const Page& page, const MeteredArray<Stamp>& cells,
                 std::vector<TouchedRange>& ranges) {
  static const auto kEndOfRun = vectorised<end_of_run>();
  for (size_t first = 0, end = 0; first < cells.size(); first = end) {
    end = kEndOfRun(cells, first);
    if (kind_of(cells[first]) == kUntouched) continue;
    ranges.push_back({page.address + (first << page.history.shift),
                      page.address + std::min<uint64_t>(end << page.history.shift, page.end),
                      static_cast<AccessKind>(kind_of(cells[first])), format.site_of(cells[first])});
  }
}

}  // namespace

void fit_cells(MemoryMeter& meter, const StampFormat& format, Page& page, uint32_t bytes) {
  AccessHistory& history = page.history;
  const auto shift = static_cast<uint8_t>(std::countr_zero(bytes));
  if (history.form == HistoryForm::Rows) spread_rows(meter, format, page);
  if (history.form == HistoryForm::Cells) {
    if (history.shift <= shift) return;
    split_cells(meter, history.last_write, history.shift - shift);
    for (MeteredArray<Stamp>& cells : history.others) split_cells(meter, cells, history.shift - shift);
  }
  history.form = HistoryForm::Cells;
  history.shift = shift;
}

Stamp* require_cells(MemoryMeter& meter, const Page& page, MeteredArray<Stamp>& cells) {
  if (!cells) {
    cells = MeteredArray<Stamp>(meter, cell_count(page));
    std::fill_n(cells.data(), cells.size(), 0);
  }
  return cells.data();
}

void keep_other(MemoryMeter& meter, const StampFormat& format, Page& page, uint32_t cell, Stamp stamp) {
  Stamp& first = require_cells(meter, page, page.history.others[0])[cell];
  if (first == 0) {
    first = stamp;
    return;
  }
  Stamp& second = require_cells(meter, page, page.history.others[1])[cell];
  if (second != 0 && danger_of(second) > danger_of(first)) std::swap(first, second);
  // Of two accesses that are far apart, a third thread is unordered with at least one.
  const auto worth = [&](Stamp other) { return std::pair(danger_of(other), format.distance(other, first)); };
  if (second == 0 || worth(stamp) > worth(second)) second = stamp;
}

void append_touched_ranges(const StampFormat& format, const Page& page, std::vector<TouchedRange>& ranges) {
  if (page.history.form == HistoryForm::Rows) return append_touched_rows(format, page, ranges);
  append_runs(format, page, page.history.last_write, ranges);
  for (const MeteredArray<Stamp>& cells : page.history.others) append_runs(format, page, cells, ranges);
}

}  // namespace warpfuzz::checks
