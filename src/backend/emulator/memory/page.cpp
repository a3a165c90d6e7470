#include "backend/emulator/memory/page.hpp"
#include "backend/emulator/program/instruction.hpp"

namespace warpfuzz::emulator {

void Page::forget(MemoryMeter& meter, uint32_t offset, uint32_t size) {
  if (!unset) unset.create(meter, end, false);
  unset.assign(offset, size, true);
  derived.assign(offset, size, false);
  brought.assign(offset, size, false);
  undecided_bits.reset();
  std::memset(data + offset, std::to_integer<int>(kPoison), size);
}

void Page::mark_as_poison(MemoryMeter& meter, uint32_t offset, uint32_t size) {
  for (ByteFlags* flags : {&unset, &derived}) {
    if (!*flags) flags->create(meter, end, false);
    flags->assign(offset, size, true);
  }
  derived_from = &kDroppedLoad;
}

void Page::mark_written(uint32_t offset, uint32_t size) {
  if (size == end) return unset.drop();
  unset.assign(offset, size, false);
}

}  // namespace warpfuzz::emulator
