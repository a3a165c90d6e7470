#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "emulator/program/instruction.hpp"

namespace warpfuzz::emulator {

/// What the checkers know about one lane of one register, beyond its value.
struct Shadow {
  uint64_t unset = 0;                       ///< Bits that come from memory that nothing wrote.
  const Instruction* unset_from = nullptr;  ///< The load, or the shuffle from an absent lane, behind them.
  bool derived = false;                     ///< They were computed with, not just moved.
  uint64_t loads = 0;  ///< A bit for each load that races only if this value has an effect.
  const Instruction* overflow_at = nullptr;  ///< Set if the value is not what exact arithmetic would give.
  int64_t true_value = 0;                    ///< With `overflow_at`, in a 32-bit register.

  bool is_clean() const { return unset == 0 && loads == 0 && overflow_at == nullptr; }
};

/// The shadow state of a frame's registers. Nearly all of it is clean nearly always, which costs one test.
class ShadowFile {
 public:
  void reset(uint32_t slots) {
    if (any() || marked_.size() != slots) marked_.assign(slots, 0);
    marked_registers_ = 0;
  }

  bool any() const { return marked_registers_ != 0; }
  /// The lanes that are not clean.
  LaneMask marked(const Operand& operand) const { return marked_[operand.slot]; }

  /// Bits beyond the operand's type are left out.
  Shadow get(const Operand& operand, uint32_t lane) const {
    if (!has_lane(marked(operand), lane)) return {};
    Shadow shadow = lanes_[operand.slot][lane];
    shadow.unset &= operand.value_bits();
    return shadow;
  }

  void set(const Operand& operand, uint32_t lane, const Shadow& shadow) {
    if (shadow.is_clean()) return clear(operand, kLaneBit[lane]);
    if (lanes_.size() <= operand.slot) lanes_.resize(operand.slot + 1);
    lanes_[operand.slot][lane] = shadow;
    mark(operand.slot, marked(operand) | kLaneBit[lane]);
  }

  void clear(const Operand& operand, LaneMask lanes) { mark(operand.slot, marked(operand) & ~lanes); }

 private:
  void mark(uint32_t slot, LaneMask lanes) {
    marked_registers_ += static_cast<int>(lanes != 0) - static_cast<int>(marked_[slot] != 0);
    marked_[slot] = lanes;
  }

  int marked_registers_ = 0;
  std::vector<LaneMask> marked_;
  std::vector<std::array<Shadow, kWarpSize>> lanes_;
};

}  // namespace warpfuzz::emulator
