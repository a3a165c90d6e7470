#include "backend/emulator/checks/row_history.hpp"

#include <algorithm>

#include "backend/emulator/checks/access_history.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

size_t row_count(const Page& page) { return ((page.end - 1) >> page.history.shift) / kWarpSize + 1; }

/// Calls `visit(first cell of the row, cells, stamp of that cell)`.
template <class Visit>
void for_each_run(const Page& page, Visit visit) {
  const size_t rows = row_count(page);
  for (uint32_t index = 0; index < rows; ++index) {
    const HistoryRow& row = page.history.rows[index];
    for (size_t run = 0; run < HistoryRow::kRuns; ++run) {
      if (row.cells[run] != 0) visit(index * kWarpSize, row.cells[run], row.cell_zero[run]);
    }
  }
}

}  // namespace

void start_rows(MemoryMeter& meter, Page& page, uint32_t cell_bytes) {
  AccessHistory& history = page.history;
  history.shift = static_cast<uint8_t>(std::countr_zero(cell_bytes));
  const size_t rows = row_count(page);
  if (history.rows.size() < rows) history.rows = MeteredArray<HistoryRow>(meter, rows);
  std::memset(history.rows.data(), 0, rows * sizeof(HistoryRow));
  history.form = HistoryForm::Rows;
}

void spread_rows(MemoryMeter& meter, const StampFormat& format, Page& page) {
  AccessHistory& history = page.history;
  history.form = HistoryForm::Cells;
  for_each_run(page, [&](uint32_t first, LaneMask cells, Stamp cell_zero) {
    Stamp* const writes =
        (cell_zero & StampWrite) != 0 ? require_cells(meter, page, history.last_write) : nullptr;
    for (const uint32_t cell : each_lane(cells)) {
      const Stamp stamp = cell_zero + cell * format.lane_step();
      if (writes != nullptr) {
        writes[first + cell] = stamp;
      } else {
        keep_other(meter, format, page, first + cell, stamp);
      }
    }
  });
  history.rows = {};
}

void prefetch_rows(const Page& page) {
  if (page.history.form != HistoryForm::Rows) return;
  for (size_t row = 0; row < row_count(page); ++row) __builtin_prefetch(&page.history.rows[row]);
}

void append_touched_rows(const StampFormat& format, const Page& page, std::vector<TouchedRange>& ranges) {
  struct Span {
    uint64_t begin = 0;
    uint64_t end = 0;
    Stamp stamp = 0;
  } open;
  const auto close = [&] {
    if (open.begin == open.end) return;
    ranges.push_back(
        {page.address + (open.begin << page.history.shift), page.address + (open.end << page.history.shift),
         (open.stamp & StampWrite) != 0 ? AccessKind::Write : AccessKind::Read, format.site_of(open.stamp)});
  };
  for_each_run(page, [&](uint32_t first, LaneMask cells, Stamp cell_zero) {
    const bool continues =
        open.end == first && open.begin != open.end && ((open.stamp ^ cell_zero) & StampWrite) == 0;
    if (continues && cells == kAllLanes) {
      open.end += kWarpSize;
      return;
    }
    while (cells != 0) {
      const uint32_t begin = first_lane(cells);
      const uint32_t end = cells == kAllLanes ? kWarpSize : begin + std::countr_one(cells >> begin);
      cells &= ~low_bits(end);
      if (open.begin == open.end || open.end != first + begin ||
          ((open.stamp ^ cell_zero) & StampWrite) != 0) {
        close();
        open = {first + begin, 0, cell_zero};
      }
      open.end = first + end;
    }
  });
  close();
}

}  // namespace warpfuzz::checks
