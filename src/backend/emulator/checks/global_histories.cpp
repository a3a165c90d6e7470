#include "backend/emulator/checks/global_histories.hpp"

#include <algorithm>

#include "backend/emulator/checks/access_history.hpp"
#include "backend/emulator/checks/footprint.hpp"
#include "backend/emulator/checks/packed_history.hpp"
#include "backend/emulator/checks/row_history.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// About 1.5 MiB of stamps, or more where narrower accesses later split the cells.
constexpr uint64_t kUnpackedCells = 1 << 16;

}  // namespace

GlobalHistories::~GlobalHistories() {
  if (!detached_.empty()) return;
  for (Page* page : pages_) page->history.clear();
}

void GlobalHistories::detach() {
  for (Page* page : pages_) detached_.push_back(std::exchange(page->history, {}));
}

void GlobalHistories::attach() {
  for (size_t i = 0; i < detached_.size(); ++i) pages_[i]->history = std::move(detached_[i]);
  detached_.clear();
}

void GlobalHistories::make_cells(Page& page, uint32_t bytes) {
  if (page.history.form == HistoryForm::None) add(page);
  if (page.history.form == HistoryForm::Packed) unpack(page);
  const bool had_cells = page.history.form == HistoryForm::Cells;
  fit_cells(meter_, format_, page, bytes);
  if (!had_cells) note_unpacked(page);
}

void GlobalHistories::unpack(Page& page) {
  unpack_history(meter_, page);
  // Unpacking costs about as much as an access to each cell, and must not come to outweigh the accesses.
  const uint64_t cost = cell_count(page);
  if (unspent_accesses_ < cost) extra_cells_ += cost;
  unspent_accesses_ = std::min(unspent_accesses_ - std::min(unspent_accesses_, cost), kUnpackedCells);
  note_unpacked(page);
}

void GlobalHistories::note_unpacked(Page& page) {
  unpacked_.push_back({&page, cell_count(page)});
  unpacked_cells_ += unpacked_.back().cells;
  for (; unpacked_cells_ > kUnpackedCells + extra_cells_; ++oldest_) {
    pack_history(meter_, *unpacked_[oldest_].page);
    unpacked_cells_ -= unpacked_[oldest_].cells;
  }
  if (2 * oldest_ <= unpacked_.size()) return;
  unpacked_.erase(unpacked_.begin(), unpacked_.begin() + static_cast<ptrdiff_t>(std::exchange(oldest_, 0)));
}

std::vector<TouchedRange> GlobalHistories::footprint(bool masks_stores, bool is_last) {
  std::ranges::sort(pages_, {}, &Page::address);
  Footprint joined(masks_stores);
  std::vector<TouchedRange> pieces;
  for (size_t i = 0; i < pages_.size(); ++i) {
    Page& page = *pages_[i];
    if (i + 1 < pages_.size()) prefetch_rows(*pages_[i + 1]);
    const bool was_packed = page.history.form == HistoryForm::Packed;
    if (was_packed) unpack_history(meter_, page);
    append_touched_ranges(format_, page, pieces);
    if (is_last) {
      page.history.clear();
    } else if (was_packed) {
      pack_history(meter_, page);
    }
    // Small registered buffers may lie in one page of the host, and then their pages have one address.
    if (i + 1 < pages_.size() && pages_[i + 1]->address == page.address) continue;
    std::ranges::sort(
        pieces, {}, [](const TouchedRange& range) { return std::tuple(range.begin, range.end, range.site); });
    for (const TouchedRange& piece : pieces) joined.add(piece);
    pieces.clear();
  }
  if (is_last) pages_.clear();
  return std::move(joined).ranges();
}

}  // namespace warpfuzz::checks
