#include "backend/emulator/checks/touched_bytes.hpp"

#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::checks {

using namespace emulator;

void TouchedBytes::make_flags(MemoryMeter& meter) {
  flags_.create(meter, kPageBytes, false);
  if (hull_.empty()) return;
  flags_.assign(hull_.begin, hull_.size(), true);
  flagged_ = hull_.size();
}

void TouchedBytes::flag_lanes(TouchedBytes& touched, const AccessPattern& pattern, uint32_t site) {
  const uint32_t bytes = pattern.bytes;
  uint32_t flagged = 0;
  for (const uint32_t lane : each_lane(pattern.lanes))
    flagged += touched.flag_lane(pattern.offsets[lane], bytes, site);
  touched.flagged_ += flagged;
}

void TouchedBytes::add_lanes(MemoryMeter& meter, const AccessPattern& pattern, uint32_t site) {
  static const auto kFlagLanes = vectorised<flag_lanes>();
  if (hull_.empty()) first_site_ = site;
  if (!flags_) make_flags(meter);
  kFlagLanes(*this, pattern, site);
  hull_.cover(pattern.hull);
}

ByteRange TouchedBytes::run_from(uint32_t offset) const {
  if (offset >= hull_.end) return {};
  if (is_one_range()) return hull_;
  const uint32_t begin = *flags_.find(offset, hull_.end - offset);
  return {begin, flags_.find(begin, hull_.end - begin, false).value_or(hull_.end)};
}

}  // namespace warpfuzz::checks
