#include "backend/emulator/checks/touched_pages.hpp"

#include <algorithm>
#include <utility>

#include "backend/emulator/checks/footprint.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// The records of the page that lies so far ahead in a sweep are fetched meanwhile.
constexpr size_t kAhead = 4;

void prefetch(const PageRecords& records) {
  __builtin_prefetch(&records.history);
  for (const TouchedBytes& touched : records.touched) __builtin_prefetch(&touched);
}

}  // namespace

TouchedPages::~TouchedPages() {
  if (!detached_.empty()) return;
  for (size_t i = 0; i < pages_.size(); ++i) {
    if (i + kAhead < pages_.size()) prefetch(pages_[i + kAhead]->records);
    pages_[i]->records.history.clear();
    for (TouchedBytes& touched : pages_[i]->records.touched) touched.clear();
  }
}

void TouchedPages::detach() {
  for (Page* page : pages_) detached_.push_back(std::exchange(page->records, {}));
}

void TouchedPages::attach() {
  for (size_t i = 0; i < detached_.size(); ++i) pages_[i]->records = std::move(detached_[i]);
  detached_.clear();
}

std::vector<TouchedRange> TouchedPages::footprint(bool masks_stores) {
  std::ranges::sort(pages_, {}, &Page::address);
  Footprint joined(masks_stores);
  std::vector<TouchedRange> pieces;
  for (size_t i = 0; i < pages_.size(); ++i) {
    Page& page = *pages_[i];
    if (i + kAhead < pages_.size()) prefetch(pages_[i + kAhead]->records);
    for (size_t kind = 0; kind < page.records.touched.size(); ++kind) {
      page.records.touched[kind].for_each_run([&](ByteRange run, uint32_t site) {
        pieces.push_back({page.address + run.begin, page.address + std::min(run.end, page.end),
                          static_cast<AccessKind>(kind), site});
      });
    }
    // Small registered buffers may lie in one page of the host, and then their pages have one address.
    if (i + 1 < pages_.size() && pages_[i + 1]->address == page.address) continue;
    if (i != 0 && pages_[i - 1]->address == page.address) std::ranges::sort(pieces, {}, &TouchedRange::begin);
    for (const TouchedRange& piece : pieces) joined.add(piece);
    pieces.clear();
  }
  return std::move(joined).ranges();
}

}  // namespace warpfuzz::checks
