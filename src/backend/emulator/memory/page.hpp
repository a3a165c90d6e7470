#pragma once

#include <cstddef>
#include <memory>
#include <unordered_map>

#include "backend/emulator/checks/page_records.hpp"
#include "backend/emulator/memory/byte_flags.hpp"

namespace warpfuzz::emulator {

struct Instruction;

/// What unwritten memory holds: a huge float, and an integer that ends signed loops at once.
inline constexpr std::byte kPoison{0xfb};

/// Device memory with its shadow state. It has no offsets from `end` on.
struct Page {
  std::byte* data = nullptr;
  uint64_t address = 0;  ///< This is the generic address of offset 0.
  uint32_t end = 0;
  bool always_set = false;  ///< The host can write it behind our back.
  ByteFlags unset;
  checks::PageRecords records;
  ByteFlags derived;                          ///< Unset bytes that were computed, not just copied.
  const Instruction* derived_from = nullptr;  ///< The load behind the latest of them.
  ByteFlags brought;          ///< Unset bytes that were stored or copied here, and not merely left unwritten.
  uint64_t brought_from = 0;  ///< This is `Shadow::unset_in` of the latest of them.
  /// For each word that `atomicAnd` and `atomicOr` have begun to fill, by its offset, the bits that are still
  /// unset.
  std::unique_ptr<std::unordered_map<uint32_t, uint64_t>> undecided_bits;
  MeteredArray<std::byte> storage;

  /// Makes a range as if nothing had ever written it.
  void forget(MemoryMeter& meter, uint32_t offset, uint32_t size);
  /// Makes bytes hold what a dropped load gives: they are unset, and using them is no finding.
  void mark_as_poison(MemoryMeter& meter, uint32_t offset, uint32_t size);
  void mark_written(uint32_t offset, uint32_t size);
};

}  // namespace warpfuzz::emulator
