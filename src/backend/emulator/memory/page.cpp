#include "backend/emulator/memory/page.hpp"

#include <algorithm>

namespace warpfuzz::emulator {

void ByteFlags::create(MemoryMeter& meter, uint32_t bytes, bool value) {
  // The slack lets every access be one whole word.
  bits_ = MeteredArray<uint8_t>(meter, bytes / 8 + sizeof(uint64_t));
  std::memset(bits_.data(), 0, bits_.size());
  if (value) assign(0, bytes, true);
}

void ByteFlags::assign(uint32_t offset, uint32_t size, bool value) {
  if (!bits_) return;
  const auto put_all = [&](uint32_t at, uint32_t count) {
    if (count != 0) put(at, count, value ? static_cast<uint32_t>(low_bits(count)) : 0);
  };
  const uint32_t head = std::min(size, (8 - offset % 8) % 8);
  const uint32_t tail = (size - head) % 8;
  put_all(offset, head);
  std::memset(&bits_[(offset + head) / 8], value ? 0xff : 0, (size - head) / 8);
  put_all(offset + size - tail, tail);
}

std::optional<uint32_t> ByteFlags::find(uint32_t offset, uint32_t size) const {
  if (!bits_) return std::nullopt;
  for (const uint32_t end = offset + size; offset < end; offset += 64 - offset % 8) {
    const uint64_t flags = word_at(offset) >> (offset % 8);
    if (flags == 0) continue;
    const uint32_t found = offset + std::countr_zero(flags);
    return found < end ? std::optional(found) : std::nullopt;
  }
  return std::nullopt;
}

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
