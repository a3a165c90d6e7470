#pragma once

#include "backend/emulator/checks/async_hooks.hpp"

namespace warpfuzz::emulator {

/// One warp's part of a factor of a `wgmma`: 16 rows of A, or all columns of B. Each such line has 32 bytes.
struct WarpgroupFactor {
  static constexpr uint32_t kMostLines = 256;
  static constexpr uint32_t kWordsInLine = 8;

  /// Reads `count` lines from line `first` on. A transposed factor has elements of 16 bits, and adjacent
  /// lines adjacent.
  void read_shared(Warp& warp, const Instruction& in, uint64_t descriptor, uint32_t first, uint32_t count,
                   bool is_transposed, const hooks::Completion& completion);
  void read_registers(const Warp& warp, std::span<const Operand> registers);
  /// Gives what is known of a line that has unset bytes, and a clean state for any other.
  Shadow unset_in(uint32_t line) const { return unset.empty() ? Shadow{} : unset[line]; }

  alignas(32) std::array<std::array<uint32_t, kMostLines>,
                         kWordsInLine> words;  ///< They are by word, and then by line.
  std::vector<Shadow> unset;

 private:
  void note_unset(uint32_t line, const Shadow& shadow);
};

}  // namespace warpfuzz::emulator
