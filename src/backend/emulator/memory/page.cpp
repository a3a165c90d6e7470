#include "backend/emulator/memory/page.hpp"

namespace warpfuzz::emulator {

void Page::forget(MemoryMeter& meter, uint32_t offset, uint32_t size) {
  if (!unset) unset.create(meter, end, false);
  unset.assign(offset, size, true);
  derived.assign(offset, size, false);
  brought.assign(offset, size, false);
  undecided_bits.reset();
  std::memset(data + offset, std::to_integer<int>(kPoison), size);
}

void Page::mark_written(uint32_t offset, uint32_t size) {
  if (size == end) return unset.drop();
  unset.assign(offset, size, false);
}

}  // namespace warpfuzz::emulator
