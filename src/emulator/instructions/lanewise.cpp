#include "emulator/instructions/lanewise.hpp"

namespace warpfuzz::emulator {
namespace {

template <class T>
void blend_lanes(T* __restrict to, const T* __restrict from, LaneMask lanes) {
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const T chosen = has_lane(lanes, lane) ? ~T{0} : 0;
    to[lane] = (from[lane] & chosen) | (to[lane] & ~chosen);
  }
}

}  // namespace

void blend(uint32_t* to, const uint32_t* from, LaneMask lanes) {
  static const auto kBlend = vectorised<blend_lanes<uint32_t>>();
  kBlend(to, from, lanes);
}

void blend(uint64_t* to, const uint64_t* from, LaneMask lanes) {
  static const auto kBlend = vectorised<blend_lanes<uint64_t>>();
  kBlend(to, from, lanes);
}

}  // namespace warpfuzz::emulator
