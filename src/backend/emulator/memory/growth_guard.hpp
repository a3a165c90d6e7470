#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "backend/emulator/memory/meter.hpp"

namespace warpfuzz::emulator {

/// Ends a launch that makes the process grow far past the memory cap. The meter counts device memory and its
/// shadow, but not the checkers' small records, which a runaway kernel can pile up without end.
class GrowthGuard {
 public:
  /// Call it often, with the launch's count of warp instructions. Throws `MemoryCapExceeded`.
  void watch(const MemoryMeter& meter, uint64_t executed) {
    if (executed >= next_tick_) tick(meter, executed);
  }

 private:
  static constexpr uint64_t kInterval = 4096;

  void tick(const MemoryMeter& meter, uint64_t executed);

  uint64_t next_tick_ = kInterval;
  std::optional<std::chrono::steady_clock::time_point> last_look_;
  std::optional<uint64_t> first_size_;
};

}  // namespace warpfuzz::emulator
