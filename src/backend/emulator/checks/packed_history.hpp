#pragma once

#include <vector>

#include "backend/emulator/memory/page.hpp"

namespace warpfuzz::checks {

/// Compresses the cells of global memory that a launch has left behind.
///
/// Cells take up to 24 times the bytes that they cover, but most kernels sweep through memory, and the
/// differences between neighbouring stamps repeat. So only the pages that got cells last keep them, which
/// loses nothing. A kernel that keeps coming back to packed pages gets to keep more of them unpacked.
class HistoryPacker {
 public:
  explicit HistoryPacker(emulator::MemoryMeter& meter) : meter_(meter) {}

  /// Call it before `lanes` use a page's cells. It may pack any other page.
  void before_use(emulator::Page& page, emulator::LaneMask lanes) {
    unspent_accesses_ += emulator::lane_count(lanes);
    if (page.records.history.form == HistoryForm::Packed) unpack(page);
  }
  /// Call it when a page has got cells. It too may pack any other page.
  void add(emulator::Page& page);

 private:
  struct Unpacked {
    emulator::Page* page;
    uint32_t cells;
  };

  void unpack(emulator::Page& page);

  emulator::MemoryMeter& meter_;
  std::vector<Unpacked> unpacked_;  ///< The oldest entry is at `oldest_`.
  size_t oldest_ = 0;
  uint64_t unpacked_cells_ = 0;
  uint64_t extra_cells_ = 0;
  uint64_t unspent_accesses_ = 0;  ///< Accesses by single lanes earn the right to unpack a history.
};

}  // namespace warpfuzz::checks
