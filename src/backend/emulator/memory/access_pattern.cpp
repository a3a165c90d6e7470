#include "backend/emulator/memory/access_pattern.hpp"

#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::emulator {
namespace {

void narrow_pattern(const AccessPattern& whole, LaneMask some, uint32_t offset, AccessPattern& part) {
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) part.offsets[lane] = whole.offsets[lane] + offset;
  part.fit(some);
}

}  // namespace

AccessPattern AccessPattern::part(LaneMask some, uint32_t offset, uint32_t size) const {
  static const auto kNarrow = vectorised<narrow_pattern>();
  AccessPattern narrowed;
  narrowed.bytes = size;
  kNarrow(*this, some, offset, narrowed);
  return narrowed;
}

}  // namespace warpfuzz::emulator
