#pragma once

#include <array>
#include <vector>

#include <utility>
#include "backend/emulator/checks/stamp.hpp"
#include "backend/emulator/memory/access_pattern.hpp"

namespace warpfuzz::emulator {
struct Page;

/// The asynchronous proxy moves aligned pieces of this size.
inline constexpr uint32_t kChunkBytes = 16;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// The end of asynchronous work. Each mbarrier counts its phases, and each thread or warpgroup its groups,
/// under a key and a lane of the vector clocks. Whoever has a higher count there knows that the work is over.
struct Completion {
  uint64_t key = 0;
  uint32_t lane = 0;
  uint32_t count = 0;
};

/// A set of the chunks of one page.
class Chunks {
 public:
  void add(uint32_t offset) { word_of(offset) |= bit_of(offset); }
  void remove(uint32_t offset) { word_of(offset) &= ~bit_of(offset); }
  bool has(uint32_t offset) const { return (words_[offset / kBytesOfWord] & bit_of(offset)) != 0; }
  bool empty() const { return words_ == Words{}; }
  void add(const Chunks& others) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] |= others.words_[i];
  }
  void remove(const Chunks& others) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~others.words_[i];
  }
  Chunks shared_with(Chunks others) const {
    for (size_t i = 0; i < words_.size(); ++i) others.words_[i] &= words_[i];
    return others;
  }
  /// Calls `visit(offset)` for each, in order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (uint32_t i = 0; i < words_.size(); ++i) {
      for (uint64_t rest = words_[i]; rest != 0; rest &= rest - 1)
        visit(i * kBytesOfWord + std::countr_zero(rest) * emulator::kChunkBytes);
    }
  }
  /// The set must not be empty.
  uint32_t first() const {
    uint32_t least = emulator::kPageBytes;
    for_each([&](uint32_t offset) { least = std::min(least, offset); });
    return least;
  }

 private:
  static constexpr uint32_t kBytesOfWord = 64 * emulator::kChunkBytes;
  using Words = std::array<uint64_t, emulator::kPageBytes / kBytesOfWord>;

  static uint64_t bit_of(uint32_t offset) { return uint64_t{1} << offset / emulator::kChunkBytes % 64; }
  uint64_t& word_of(uint32_t offset) { return words_[offset / kBytesOfWord]; }

  Words words_{};
};

/// The first `width` bytes of some chunks. They are fewer than all only at the edge of a tensor.
struct PageChunks {
  emulator::Page* page;
  uint32_t width;
  Chunks chunks;

  /// Calls `visit(range)` for each run of its bytes.
  template <class Visit>
  void for_each_run(Visit visit) const {
    emulator::ByteRange run;
    chunks.for_each([&](uint32_t offset) {
      if (!run.empty() && run.end != offset) visit(std::exchange(run, {}));
      run.cover({offset, offset + width});
    });
    visit(run);
  }
};

/// What one operation of the asynchronous proxy has done to a page, as far as nothing later stands for it.
struct AsyncAccess {
  Chunks chunks;
  uint32_t width;
  Stamp stamp;  ///< It tells who issued it, and has no clock.
  Completion completion;
};

struct AsyncHistory {
  std::vector<AsyncAccess> reads;
  std::vector<AsyncAccess> writes;
};

}  // namespace warpfuzz::checks
