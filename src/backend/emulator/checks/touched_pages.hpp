#pragma once

#include <span>
#include <vector>

#include "backend/emulator/memory/page.hpp"
#include "backend/request.hpp"

namespace warpfuzz::checks {

/// The pages of global memory that one launch has accessed. Their records end with it.
class TouchedPages {
 public:
  TouchedPages() = default;
  ~TouchedPages();
  TouchedPages(const TouchedPages&) = delete;
  TouchedPages& operator=(const TouchedPages&) = delete;

  void add(emulator::Page& page) { pages_.push_back(&page); }
  std::span<emulator::Page* const> all() const { return pages_; }

  /// A page has room for one launch's records, so a suspended launch takes its own away until it runs again.
  void detach();
  void attach();

  /// Gives the bytes that the launch has touched so far.
  std::vector<TouchedRange> footprint(bool masks_stores);

 private:
  std::vector<emulator::Page*> pages_;
  std::vector<PageRecords> detached_;  ///< They are in the order of `pages_`.
};

}  // namespace warpfuzz::checks
