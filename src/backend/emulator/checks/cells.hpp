#pragma once

#include "backend/emulator/memory/page.hpp"

namespace warpfuzz::checks {

/// A page's history in cells. A cell holds a write and up to two other accesses, which are chosen to be those
/// that a later access is likeliest to race with.
class Cells {
 public:
  Cells(emulator::MemoryMeter& meter, const StampFormat& format, emulator::Page& page)
      : meter_(meter), format_(format), page_(page), history_(page.records.history) {}

  static uint32_t count_in(const emulator::Page& page) {
    return emulator::round_up(page.end, emulator::kWidestAccess) >> page.records.history.shift;
  }

  /// Turns the history into cells, if it is in logs. Cells are as large as the narrowest access, so that a
  /// page of doubles or vectors needs few of them, and this splits them if they are larger than `bytes`.
  void fit(uint32_t bytes);

  /// Records the lanes whose cells hold nothing that needs a closer look, in the cell that lies `part` cells
  /// into each lane's bytes. It gives the others.
  emulator::LaneMask record_plainly(const emulator::AccessPattern& pattern, uint32_t part, Stamp lane_zero,
                                    const PlainOrder& order);
  /// Records one lane's access, and drops none that is there unless the cell is full.
  void record(uint32_t cell, Stamp stamp);

  /// Calls `visit(stamp)` with each place for a stamp in the cells of a range.
  template <class Visit>
  void for_each_stamp(emulator::ByteRange range, Visit visit) const {
    for (const emulator::MeteredArray<Stamp>* cells : history_.cell_arrays()) {
      if (!*cells) continue;
      for (uint32_t cell = range.begin >> history_.shift; cell < range.end >> history_.shift; ++cell)
        visit((*cells)[cell]);
    }
  }

 private:
  Stamp* require(emulator::MeteredArray<Stamp>& cells);
  void spread(const AccessLog& log);

  emulator::MemoryMeter& meter_;
  const StampFormat& format_;
  emulator::Page& page_;
  AccessHistory& history_;
};

}  // namespace warpfuzz::checks
