#include "backend/emulator/memory/byte_flags.hpp"

namespace warpfuzz::emulator {

void ByteFlags::create(MemoryMeter& meter, uint32_t bytes, bool value) {
  // The slack lets every access be one whole word.
  words_ = MeteredArray<uint64_t>(meter, bytes / 64 + 2);
  std::fill_n(words_.data(), words_.size(), 0);
  if (value) assign(0, bytes, true);
}

std::optional<uint32_t> ByteFlags::find(uint32_t offset, uint32_t size, bool value) const {
  if (!words_) return value || size == 0 ? std::nullopt : std::optional(offset);
  for (const uint32_t end = offset + size; offset < end; offset += 64 - offset % 64) {
    const uint64_t flags = (value ? words_[offset / 64] : ~words_[offset / 64]) >> offset % 64;
    if (flags == 0) continue;
    const uint32_t found = offset + std::countr_zero(flags);
    return found < end ? std::optional(found) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace warpfuzz::emulator
