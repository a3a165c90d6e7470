#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/emulator/checks/plain_accesses.hpp"

/// A page's history while only stretches have touched it: a few stamps for each row of 32 cells, in place of
/// up to 96. The first access that does not fit spreads them over the cells.
namespace warpfuzz::checks {

/// Gives a page that has no history yet an empty one in rows.
void start_rows(emulator::MemoryMeter& meter, emulator::Page& page, uint32_t cell_bytes);

/// A plain access to some cells of one row.
struct RowAccess {
  emulator::LaneMask cells;
  Stamp cell_zero;  ///< The stamp that the row's first cell would get.
  uint64_t lane_step;
  bool is_shared;
};

/// False if the row holds an access that needs a closer look, or has no room.
[[gnu::always_inline]] inline bool record_in_row(emulator::HistoryRow& row, const RowAccess& access,
                                                 const PlainOrder& order) {
  constexpr size_t kNoRoom = emulator::HistoryRow::kRuns;
  size_t room = kNoRoom;
  for (size_t run = 0; run < emulator::HistoryRow::kRuns; ++run) {
    emulator::LaneMask& cells = row.cells[run];
    if (cells != 0) {
      // Both runs step from lane to lane, so one cell speaks for all.
      const emulator::LaneMask common = cells & access.cells;
      const uint64_t steps = emulator::first_lane(common != 0 ? common : cells) * access.lane_step;
      const Stamp earlier = row.cell_zero[run] + steps;
      const bool either_writes = ((earlier | access.cell_zero) & StampWrite) != 0;
      if (access.is_shared && order.is_settled(earlier)) {
        cells = 0;
      } else if (common != 0 && order.holds_for_one(earlier, access.cell_zero + steps)) {
        if ((earlier & ~access.cell_zero & StampWrite) == 0) cells &= ~common;
      } else if (common != 0 && either_writes) {
        return false;
      }
    }
    if (cells == 0 && room == kNoRoom) room = run;
  }
  if (room == kNoRoom) return false;
  row.cell_zero[room] = access.cell_zero;
  row.cells[room] = access.cells;
  return true;
}

/// Turns the history into one of cells.
void spread_rows(emulator::MemoryMeter& meter, const StampFormat& format, emulator::Page& page);

/// Asks the processor to fetch the rows, if the page has any.
void prefetch_rows(const emulator::Page& page);

/// Appends the bytes that the rows show as accessed.
void append_touched_rows(const StampFormat& format, const emulator::Page& page,
                         std::vector<TouchedRange>& ranges);

}  // namespace warpfuzz::checks
