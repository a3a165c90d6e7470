#pragma once

#include <cstdint>

namespace warpfuzz::emulator {

/// Our own layout of an mbarrier's opaque 64 bits, and of the state that an arrival returns.
struct MbarrierState {
  static constexpr int64_t kLargestCount = (1 << 20) - 1;

  uint64_t pending : 20;
  uint64_t expected : 20;
  int64_t bytes_due : 23;
  uint64_t phase : 1;
};

}  // namespace warpfuzz::emulator
