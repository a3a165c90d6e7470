#pragma once

#include <cstring>
#include <optional>

#include "backend/emulator/memory/access_pattern.hpp"
#include "backend/emulator/memory/meter.hpp"

namespace warpfuzz::emulator {

/// A bit for each byte of a page. While it is absent, every bit is clear.
class ByteFlags {
 public:
  explicit operator bool() const { return static_cast<bool>(words_); }
  void create(MemoryMeter& meter, uint32_t bytes, bool value);
  void drop() { words_ = {}; }

  /// The flags of up to 32 bytes.
  uint32_t get(uint32_t offset, uint32_t size) const {
    return words_ ? static_cast<uint32_t>((bits_from(offset) >> (offset % 8)) & low_bits(size)) : 0;
  }
  /// Sets the flags of up to 32 bytes; they must be present.
  void put(uint32_t offset, uint32_t size, uint32_t flags) {
    const uint64_t bits = (bits_from(offset) & ~(low_bits(size) << (offset % 8))) | uint64_t{flags}
                                                                                        << (offset % 8);
    std::memcpy(reinterpret_cast<std::byte*>(words_.data()) + offset / 8, &bits, sizeof bits);
  }
  /// Bit `offset % 64` of it is that byte's flag. The flags must be present.
  uint64_t& word_of(uint32_t offset) const { return words_[offset / 64]; }
  void assign(uint32_t offset, uint32_t size, bool value) {
    if (!words_ || size == 0) return;
    for_each_word({offset, offset + size},
                  [value](uint64_t& word, uint64_t mask) { word = value ? word | mask : word & ~mask; });
  }
  bool any(uint32_t offset, uint32_t size) const {
    uint64_t found = 0;
    if (words_ && size != 0)
      for_each_word({offset, offset + size}, [&](uint64_t word, uint64_t mask) { found |= word & mask; });
    return found != 0;
  }
  /// Gives the first offset of a range whose flag is `value`.
  std::optional<uint32_t> find(uint32_t offset, uint32_t size, bool value = true) const;

  /// Calls `visit(word, mask)` with the bits that hold the flags of a range, which must be present.
  template <class Visit>
  void for_each_word(ByteRange range, Visit visit) const {
    uint64_t* word = &words_[range.begin / 64];
    uint64_t* const last = &words_[(range.end - 1) / 64];
    uint64_t mask = ~uint64_t{0} << range.begin % 64;
#pragma GCC unroll 1
    for (; word != last; mask = ~uint64_t{0}) visit(*word++, mask);
    visit(*word, mask & ~uint64_t{0} >> (0 - range.end) % 64);
  }

  /// Gives the lanes that access a byte whose flag is `value`. The flags must be present.
  LaneMask lanes_with(const AccessPattern& pattern, bool value) const {
    const auto* halves = reinterpret_cast<const uint32_t*>(words_.data());
    const auto mask = static_cast<uint32_t>(low_bits(pattern.bytes));
    const uint32_t flip = value ? 0 : ~0U;
    return pattern.lanes & lanes_where([&](uint32_t lane) {
             const auto offset = static_cast<int32_t>(pattern.offsets[lane]);
             return ((halves[offset >> 5] ^ flip) >> (offset & 31) & mask) != 0;
           });
  }
  bool any(const AccessPattern& pattern) const {
    // Looking at a short hull is quicker than looking at each lane, and mostly enough.
    constexpr uint32_t kShortHull = 512;
    if (!words_) return false;
    if (pattern.fills_hull()) return any(pattern.hull.begin, pattern.hull.size());
    if (pattern.hull.size() <= kShortHull && !any(pattern.hull.begin, pattern.hull.size())) return false;
    return lanes_with(pattern, true) != 0;
  }
  bool any(const Run& run) const {
    if (!any(run.hull.begin, run.hull.size())) return false;
    uint32_t flags = run.fills_hull() ? 1 : 0;
    for (uint32_t offset = run.hull.begin; offset < run.hull.end && flags == 0; offset += run.step)
      flags = get(offset, run.bytes);
    return flags != 0;
  }
  void clear(const Run& run) {
    if (run.fills_hull()) return assign(run.hull.begin, run.hull.size(), false);
    for (uint32_t offset = run.hull.begin; offset < run.hull.end; offset += run.step)
      put(offset, run.bytes, 0);
  }
  void clear(const AccessPattern& pattern) {
    if (pattern.fills_hull()) return assign(pattern.hull.begin, pattern.hull.size(), false);
    for (const uint32_t lane : each_lane(pattern.lanes))
      words_[pattern.offsets[lane] / 64] &= ~(low_bits(pattern.bytes) << pattern.offsets[lane] % 64);
  }

 private:
  uint64_t bits_from(uint32_t offset) const {
    uint64_t bits;
    std::memcpy(&bits, reinterpret_cast<const std::byte*>(words_.data()) + offset / 8, sizeof bits);
    return bits;
  }

  MeteredArray<uint64_t> words_;
};

}  // namespace warpfuzz::emulator
