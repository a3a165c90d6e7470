#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "backend/emulator/program/instruction.hpp"

namespace warpfuzz::emulator {

/// What the checkers know about one lane of one register, beyond its value.
struct Shadow {
  uint64_t unset = 0;                       ///< Bits that come from memory that nothing wrote.
  const Instruction* unset_from = nullptr;  ///< The load, or the shuffle from an absent lane, behind them.
  uint64_t unset_in = 0;  ///< They first came from the allocation that holds this address, if from any.
  bool derived = false;   ///< They were computed with, not just moved.
  uint64_t loads = 0;     ///< A bit for each load that races only if this value has an effect.
  /// It is set if the value is not what exact arithmetic would give.
  const Instruction* overflow_at = nullptr;
  int64_t true_value = 0;  ///< After an overflow, this is what a 32-bit register should have held.
  /// Each unset value that a lane makes gets a random number, and an integer sum has the sum of its terms'
  /// numbers. So `(a + x) - x` is set. It is zero where nothing can cancel.
  uint64_t terms = 0;

  bool is_clean() const { return unset == 0 && loads == 0 && overflow_at == nullptr; }
  bool operator==(const Shadow&) const = default;
};

/// The shadow state of a frame's registers. Nearly all of it is clean nearly always, which costs one test.
/// The marked lanes of a register mostly have the same state, which is then kept once.
class ShadowFile {
 public:
  void reset(uint32_t slots) {
    if (any()) marked_by_bit_ = {};
    if (any() || marked_.size() != slots) marked_.assign(slots, 0);
    slot_bits_ = 0;
  }

  bool any() const { return slot_bits_ != 0; }
  /// False if all the registers of `in` are clean.
  bool may_concern(const Instruction& in) const { return (slot_bits_ & in.slot_bits) != 0; }
  /// The lanes that are not clean.
  LaneMask marked(const Operand& operand) const { return marked_[operand.slot]; }

  /// Gives the union of `Shadow::loads` over all registers.
  uint64_t all_loads() const;
  bool any_marked(std::span<const Operand> operands, LaneMask lanes) const {
    return any() &&
           std::ranges::any_of(operands, [&](const Operand& each) { return (marked(each) & lanes) != 0; });
  }

  /// Bits beyond the operand's type are left out.
  Shadow get(const Operand& operand, uint32_t lane) const {
    if (!has_lane(marked(operand), lane)) return {};
    const Marks& marks = marks_[operand.slot];
    Shadow shadow = marks.by_lane.empty() ? marks.common : marks.by_lane[lane];
    shadow.unset &= operand.value_bits();
    return shadow;
  }
  /// Some lanes that have the same state as `lane`, and it among them.
  LaneMask lanes_like(const Operand& operand, uint32_t lane) const {
    if (!has_lane(marked(operand), lane)) return ~marked(operand);
    return marks_[operand.slot].by_lane.empty() ? marked(operand) : kLaneBit[lane];
  }
  /// Calls `visit(some lanes, their state)` until it has covered `lanes`. It may change those lanes.
  template <class Visit>
  void for_each_state(const Operand& operand, LaneMask lanes, Visit visit) const {
    while (lanes != 0) {
      const uint32_t lead = first_lane(lanes);
      const LaneMask alike = lanes & lanes_like(operand, lead);
      visit(alike, get(operand, lead));
      lanes &= ~alike;
    }
  }

  void set(const Operand& operand, uint32_t lane, const Shadow& shadow) {
    set_lanes(operand, kLaneBit[lane], shadow);
  }
  void set_lanes(const Operand& operand, LaneMask lanes, const Shadow& shadow) {
    shadow.is_clean() ? clear(operand, lanes) : add_marks(operand.slot, lanes, shadow);
  }
  void clear(const Operand& operand, LaneMask lanes) {
    LaneMask& marked = marked_[operand.slot];
    if ((marked & lanes) == 0) return;
    marked &= ~lanes;
    if (marked != 0) return;
    if (--marked_by_bit_[operand.slot % marked_by_bit_.size()] == 0) slot_bits_ &= ~slot_bit(operand.slot);
  }

 private:
  struct Marks {
    Shadow common;
    std::vector<Shadow> by_lane;  ///< It is empty while all lanes share `common`.
  };

  void add_marks(uint32_t slot, LaneMask lanes, const Shadow& shadow);

  uint64_t slot_bits_ = 0;  ///< It has a bit for each register with a marked lane.
  std::vector<LaneMask> marked_;
  std::vector<Marks> marks_;
  std::array<uint32_t, 64> marked_by_bit_{};
};

}  // namespace warpfuzz::emulator
