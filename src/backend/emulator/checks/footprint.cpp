#include "backend/emulator/checks/footprint.hpp"

#include <algorithm>

#include "backend/emulator/checks/scattered_ranges.hpp"
#include "backend/emulator/memory/addresses.hpp"

namespace warpfuzz::checks {
namespace {

/// Returns whether `next` went in as one more stripe of `last`.
bool add_stripe(TouchedRange& last, const TouchedRange& next) {
  const uint64_t width = next.end - next.begin;
  const uint64_t gap = next.begin - last.end;
  const bool may_be_striped = (next.kind == AccessKind::Read || next.kind == AccessKind::Write) &&
                              emulator::window_of(next.begin) >= emulator::kFirstAllocationWindow &&
                              width <= UINT8_MAX && gap <= UINT8_MAX;
  const bool fits = last.gap == 0 ? last.end - last.begin == width : last.width == width && last.gap == gap;
  if (!may_be_striped || !fits || last.site != next.site) return false;
  last.end = next.end;
  last.width = static_cast<uint8_t>(width);
  last.gap = static_cast<uint8_t>(gap);
  return true;
}

/// A few stripes are mostly chance, and would make every launch's ranges differ from the last one's.
void undo_few_stripes(std::vector<TouchedRange>& ranges) {
  constexpr uint64_t kLeastStripes = 8;
  if (ranges.empty() || ranges.back().gap == 0) return;
  const TouchedRange last = ranges.back();
  const uint64_t period = last.width + last.gap;
  if (last.end + last.gap - last.begin >= kLeastStripes * period) return;
  ranges.pop_back();
  for (uint64_t at = last.begin; at < last.end; at += period)
    ranges.push_back({at, at + last.width, last.kind, last.site});
}

}  // namespace

void Footprint::Kind::close() {
  if (open.begin == open.end || (!closed.empty() && add_stripe(closed.back(), open))) return;
  undo_few_stripes(closed);
  mask_if_scattered();
  closed.push_back(open);
}

void Footprint::Kind::mask_if_scattered() {
  constexpr size_t kBatch = 1024;
  const auto batch = std::span(closed).subspan(settled);
  if (batch.size() < kBatch || !may_mask) return;
  if (const std::vector<TouchedRange> masked = as_masks(batch); masked.size() < batch.size()) {
    closed.resize(settled);
    closed.insert(closed.end(), masked.begin(), masked.end());
  }
  settled = closed.size();
}

void Footprint::add(const TouchedRange& piece) {
  Kind& kind = kinds_.at(static_cast<size_t>(piece.kind));
  if (piece.begin <= kind.open.end) {
    kind.open.end = std::max(kind.open.end, piece.end);
    return;
  }
  kind.close();
  kind.open = piece;
}

std::vector<TouchedRange> Footprint::ranges() && {
  std::vector<TouchedRange> all;
  for (Kind& kind : kinds_) {
    kind.close();
    undo_few_stripes(kind.closed);
    if (all.empty()) std::swap(all, kind.closed);
    all.insert(all.end(), kind.closed.begin(), kind.closed.end());
  }
  return all;
}

}  // namespace warpfuzz::checks
