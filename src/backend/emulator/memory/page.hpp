#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>

#include <memory>
#include <unordered_map>
#include "backend/emulator/lanes.hpp"
#include "backend/emulator/memory/meter.hpp"

namespace warpfuzz::emulator {

struct Instruction;

inline constexpr uint32_t kPageShift = 12;
inline constexpr uint32_t kPageBytes = 1U << kPageShift;
inline constexpr uint32_t kWidestAccess = 32;

/// What unwritten memory holds: a huge float, and an integer that ends signed loops at once.
inline constexpr std::byte kPoison{0xfb};

/// A bit for each byte of a page. While it is absent, every bit is clear.
class ByteFlags {
 public:
  explicit operator bool() const { return static_cast<bool>(bits_); }
  void create(MemoryMeter& meter, uint32_t bytes, bool value);
  void drop() { bits_ = {}; }

  /// The flags of up to 32 bytes.
  uint32_t get(uint32_t offset, uint32_t size) const {
    return bits_ ? static_cast<uint32_t>((word_at(offset) >> (offset % 8)) & low_bits(size)) : 0;
  }
  /// Sets the flags of up to 32 bytes; they must be present.
  void put(uint32_t offset, uint32_t size, uint32_t flags) {
    const uint64_t word = (word_at(offset) & ~(low_bits(size) << (offset % 8))) | uint64_t{flags}
                                                                                      << (offset % 8);
    std::memcpy(&bits_[offset / 8], &word, sizeof word);
  }
  void assign(uint32_t offset, uint32_t size, bool value);
  /// `assign` and `find` with short cuts for one word of flags, or for what one warp mostly accesses.
  void clear(uint32_t offset, uint32_t size) {
    if (size <= kWidestAccess) return put(offset, size, 0);
    if (size != kWarpOfWords || offset % 8 != 0) return assign(offset, size, false);
    std::memset(&bits_[offset / 8], 0, kWarpOfWords / 8);
  }
  bool any(uint32_t offset, uint32_t size) const {
    if (!bits_) return false;
    if (size <= kWidestAccess) return get(offset, size) != 0;
    if (size != kWarpOfWords || offset % 8 != 0) return find(offset, size).has_value();
    return (word_at(offset) | word_at(offset + 64)) != 0;
  }
  std::optional<uint32_t> find(uint32_t offset, uint32_t size) const;

 private:
  static constexpr uint32_t kWarpOfWords = 4 * kWarpSize;

  uint64_t word_at(uint32_t offset) const {
    uint64_t word;
    std::memcpy(&word, &bits_[offset / 8], sizeof word);
    return word;
  }

  MeteredArray<uint8_t> bits_;
};

/// Up to three accesses by whole warps to 32 adjacent cells.
struct HistoryRow {
  static constexpr size_t kRuns = 3;

  std::array<uint64_t, kRuns> cell_zero;
  std::array<LaneMask, kRuns> cells;
};

enum class HistoryForm : uint8_t { None, Rows, Cells, Packed };

/// The race checker's record of who accessed a page in this launch: up to three accesses for each cell of
/// 2^`shift` bytes.
struct AccessHistory {
  HistoryForm form = HistoryForm::None;
  uint8_t shift = 0;
  bool has_write = false;
  MeteredArray<HistoryRow> rows;  ///< The rows are kept for the next launch.
  MeteredArray<uint64_t> last_write;
  std::array<MeteredArray<uint64_t>, 2> others;

  MeteredArray<char> packed;

  bool has_cells_for(uint32_t bytes) const { return form == HistoryForm::Cells && 1U << shift <= bytes; }
  /// Lists the arrays of stamps. Those that have not been needed are empty.
  std::array<MeteredArray<uint64_t>*, 3> cell_arrays() { return {&last_write, &others[0], &others[1]}; }
  void clear() {
    has_write = false;
    if (std::exchange(form, HistoryForm::None) < HistoryForm::Cells) return;
    last_write = {};
    others = {};
    packed = {};
  }
};

/// Device memory with its shadow state. It has no offsets from `end` on.
struct Page {
  std::byte* data = nullptr;
  uint32_t end = 0;
  uint64_t address = 0;     ///< This is the generic address of offset 0.
  bool always_set = false;  ///< The host can write it behind our back.
  ByteFlags unset;
  ByteFlags derived;                          ///< Unset bytes that were computed, not just copied.
  const Instruction* derived_from = nullptr;  ///< The load behind the latest of them.
  ByteFlags brought;          ///< Unset bytes that were stored or copied here, and not merely left unwritten.
  uint64_t brought_from = 0;  ///< This is `Shadow::unset_in` of the latest of them.
  /// For each word that `atomicAnd` and `atomicOr` have begun to fill, by its offset, the bits that are still
  /// unset.
  std::unique_ptr<std::unordered_map<uint32_t, uint64_t>> undecided_bits;
  AccessHistory history;
  MeteredArray<std::byte> storage;

  /// Makes a range as if nothing had ever written it.
  void forget(MemoryMeter& meter, uint32_t offset, uint32_t size);
  void mark_written(uint32_t offset, uint32_t size);
};

}  // namespace warpfuzz::emulator
