#pragma once

#include <vector>

#include "backend/backend.hpp"
#include "backend/emulator/checks/stamp.hpp"
#include "backend/emulator/memory/page.hpp"

namespace warpfuzz::checks {

/// The pages of global memory that one launch has accessed. Their histories end with it.
///
/// Cells take up to 24 times the bytes that they cover, but most kernels sweep through memory and leave
/// regular stamps behind. So only the pages that got cells last keep them, and the others are packed. That
/// loses nothing. A kernel that keeps coming back to packed pages gets to keep more of them unpacked.
class GlobalHistories {
 public:
  GlobalHistories(emulator::MemoryMeter& meter, const StampFormat& format) : meter_(meter), format_(format) {}
  ~GlobalHistories();
  GlobalHistories(const GlobalHistories&) = delete;
  GlobalHistories& operator=(const GlobalHistories&) = delete;

  /// For a page that is about to get its first history, in rows.
  void add(emulator::Page& page) { pages_.push_back(&page); }
  /// Gives the page cells of at most `bytes`. Like `unpack`, it may pack any other page.
  void prepare_cells(emulator::Page& page, uint32_t bytes, emulator::LaneMask lanes) {
    unspent_accesses_ += emulator::lane_count(lanes);
    if (!page.history.has_cells_for(bytes)) make_cells(page, bytes);
  }
  void unpack(emulator::Page& page);

  /// A page has room for one launch's history, so a suspended launch takes its own away until it runs again.
  void detach();
  void attach();

  /// Gives the bytes that the launch has touched so far. With `is_last`, the histories are then discarded.
  std::vector<TouchedRange> footprint(bool masks_stores, bool is_last);

 private:
  struct Unpacked {
    emulator::Page* page;
    uint32_t cells;
  };

  void make_cells(emulator::Page& page, uint32_t bytes);
  void note_unpacked(emulator::Page& page);

  emulator::MemoryMeter& meter_;
  const StampFormat& format_;
  std::vector<emulator::Page*> pages_;
  std::vector<emulator::AccessHistory> detached_;  ///< They are in the order of `pages_`.
  std::vector<Unpacked> unpacked_;                 ///< The oldest entry is at `oldest_`.
  size_t oldest_ = 0;
  uint64_t unpacked_cells_ = 0;
  uint64_t extra_cells_ = 0;
  uint64_t unspent_accesses_ = 0;  ///< Accesses by single lanes earn the right to unpack a history.
};

}  // namespace warpfuzz::checks
