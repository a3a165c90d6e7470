#include "backend/emulator/memory/growth_guard.hpp"

#include <unistd.h>

#include "support/resident_bytes.hpp"

namespace warpfuzz::emulator {

void GrowthGuard::tick(const MemoryMeter& meter, uint64_t executed) {
  // What the allocator and the program's other threads may add, however small the cap is.
  constexpr uint64_t kLeeway = uint64_t{128} << 20;
  // Instructions differ widely in what they can allocate, but a process grows only so fast.
  constexpr std::chrono::milliseconds kBetweenLooks{20};
  next_tick_ = executed + kInterval;
  const auto now = std::chrono::steady_clock::now();
  if (!last_look_) last_look_ = now;
  if (now - *last_look_ < kBetweenLooks) return;
  last_look_ = now;
  const uint64_t size = resident_bytes(getpid());
  if (!first_size_) first_size_ = size;
  if (size > *first_size_ + kLeeway && (size - *first_size_ - kLeeway) / 2 > meter.cap()) meter.refuse();
}

}  // namespace warpfuzz::emulator
