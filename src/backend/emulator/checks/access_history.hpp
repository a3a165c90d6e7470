#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/emulator/checks/stamp.hpp"
#include "backend/emulator/memory/page.hpp"

/// The storage behind the race checker. A cell holds the last write and up to two other accesses, which are
/// chosen to be those that a later access is likeliest to race with.
namespace warpfuzz::checks {

inline uint32_t cell_count(const emulator::Page& page) {
  return emulator::round_up(page.end, emulator::kWidestAccess) >> page.history.shift;
}

/// Makes the page's cells no larger than `bytes`. They start as large as the first access, so that a page of
/// doubles or vectors needs fewer of them, and are split when a smaller access comes.
void fit_cells(emulator::MemoryMeter& meter, const StampFormat& format, emulator::Page& page, uint32_t bytes);

/// Creates one of a page's arrays of stamps if it has none yet.
Stamp* require_cells(emulator::MemoryMeter& meter, const emulator::Page& page,
                     emulator::MeteredArray<Stamp>& cells);

/// Keeps an access that is not the last write, if it is among the two most telling.
void keep_other(emulator::MemoryMeter& meter, const StampFormat& format, emulator::Page& page, uint32_t cell,
                Stamp stamp);

/// Appends the bytes that a page's history shows as accessed.
void append_touched_ranges(const StampFormat& format, const emulator::Page& page,
                           std::vector<TouchedRange>& ranges);

}  // namespace warpfuzz::checks
