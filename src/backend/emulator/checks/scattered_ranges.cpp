#include "backend/emulator/checks/scattered_ranges.hpp"

#include <algorithm>
#include <bit>

#include "backend/emulator/lanes.hpp"
#include "backend/emulator/memory/addresses.hpp"
#include "backend/emulator/memory/page.hpp"

namespace warpfuzz::checks {
namespace {

bool may_be_masked(const TouchedRange& range) {
  return range.gap == 0 && emulator::window_of(range.begin) >= emulator::kFirstAllocationWindow;
}

/// The largest size of element that all the ranges are made of.
uint8_t common_width(std::span<const TouchedRange> ranges) {
  uint64_t bounds = emulator::kWidestAccess;
  for (const TouchedRange& range : ranges) bounds |= range.begin | range.end;
  return static_cast<uint8_t>(1U << std::countr_zero(bounds));
}

/// Each instruction has a mask of its own for a window, so that a finding names the right line.
uint64_t& mask_for(std::vector<TouchedRange>& masked, const TouchedRange& empty) {
  for (auto at = masked.rbegin(); at != masked.rend() && at->mask != 0 && at->begin == empty.begin; ++at) {
    if (at->site == empty.site) return at->mask;
  }
  return masked.emplace_back(empty).mask;
}

void add_masked(std::vector<TouchedRange>& masked, const TouchedRange& range, uint8_t width) {
  const uint64_t window = TouchedRange::kMaskBits * width;
  for (DeviceAddress at = range.begin, end = 0; at < range.end; at = end) {
    const DeviceAddress start = at - at % window;
    if (at == start && range.end - at >= window) {
      end = range.end - range.end % window;
      masked.push_back({at, end, range.kind, range.site});
      continue;
    }
    end = std::min(range.end, start + window);
    mask_for(masked, {start, start + window, range.kind, range.site, width}) |=
        emulator::low_bits((end - at) / width) << (at - start) / width;
  }
}

}  // namespace

std::vector<TouchedRange> as_masks(std::span<const TouchedRange> ranges) {
  const uint8_t width = common_width(ranges);
  std::vector<TouchedRange> masked;
  for (const TouchedRange& range : ranges) {
    if (may_be_masked(range)) {
      add_masked(masked, range, width);
    } else {
      masked.push_back(range);
    }
  }
  return masked;
}

}  // namespace warpfuzz::checks
