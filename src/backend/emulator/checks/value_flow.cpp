#include "backend/emulator/checks/value_flow.hpp"

#include <cassert>
#include <utility>

#include "backend/emulator/checks/index_overflow.hpp"
#include "backend/emulator/checks/uninitialized_read.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr size_t kMaxMovedOperands = 8;
constexpr uint64_t kAllBits = ~uint64_t{0};

using MovedBits = std::array<Lanes<uint64_t>, kMaxMovedOperands>;

void confirm_loads(Warp& warp, LaneMask lanes, Shadow& shadow) {
  if (shadow.loads != 0)
    warp.launch->records.races.confirm_loads(warp, lanes, std::exchange(shadow.loads, 0));
}

/// Notes that a value is stored or sent to other lanes. Its unset bytes travel on with it.
void pass_on(Warp& warp, const Operand& input, LaneMask lanes) {
  ShadowFile& shadows = warp.frame->shadow;
  shadows.for_each_state(input, shadows.marked(input) & lanes, [&](LaneMask alike, Shadow shadow) {
    if (shadow.loads == 0) return;
    confirm_loads(warp, alike, shadow);
    shadows.set_lanes(input, alike, shadow);
  });
}

void decide(Warp& warp, const Instruction& in, const Operand& input, LaneMask lanes) {
  const ShadowFile& shadows = warp.frame->shadow;
  if ((shadows.marked(input) & lanes) == 0) return;
  pass_on(warp, input, lanes);
  const bool is_address = in.memory.bytes != 0 && !input.is_predicate();
  shadows.for_each_state(input, shadows.marked(input) & lanes, [&](LaneMask alike, const Shadow& shadow) {
    const uint32_t lane = first_lane(alike);
    if (shadow.unset != 0) {
      report_unset(warp, in, lane, shadow,
                   is_address             ? "decides an address"
                   : input.is_predicate() ? "decides a branch"
                                          : "decides what an instruction does");
    } else if (shadow.overflow_at != nullptr && is_address && input.is_wide()) {
      report_overflow(warp, in, lane, shadow);
    }
  });
}

/// Runs the instruction itself on the unset bits of its data inputs, which moves them just as it will move
/// the data.
void move_unset_bits(Warp& warp, const Instruction& in, LaneMask lanes, MovedBits& moved) {
  assert(size_t{in.result_count} + in.input_count <= kMaxMovedOperands);
  std::array<Operand, kMaxMovedOperands> operands;
  std::ranges::copy(in.all_inputs(), std::ranges::copy(in.all_results(), operands.begin()).out);
  warp.banks[static_cast<size_t>(Bank::Scratch)] = reinterpret_cast<std::byte*>(moved.data());
  for (uint32_t index = 0; index < in.result_count + in.data_inputs; ++index) {
    const Operand original = operands[index];
    operands[index] = {.offset = index * storage_bytes(8), .bank = Bank::Scratch, .bytes = original.bytes};
    moved[index] = {};
    if (index < in.result_count) continue;
    for (const uint32_t lane : each_lane(warp.frame->shadow.marked(original) & lanes)) {
      warp.set_value(operands[index], lane, warp.frame->shadow.get(original, lane).unset);
    }
  }
  Instruction on_bits = in;
  on_bits.results = operands.data();
  on_bits.inputs = operands.data() + in.result_count;
  in.handler(warp, on_bits, lanes);
}

uint64_t moved_bits_of(const MovedBits& moved, const Instruction& in, uint32_t result, uint32_t lane) {
  if (in.results[result].is_wide()) return moved[result][lane];
  const auto* words = reinterpret_cast<const uint32_t*>(moved[result].data());
  return in.results[result].is_predicate() ? (words[0] >> lane) & 1 : words[lane];
}

void merge(Shadow& into, const Shadow& input) {
  into.loads |= input.loads;
  if (input.unset == 0) return;
  if (into.unset == 0) {
    into.unset_from = input.unset_from;
    into.unset_in = input.unset_in;
    into.terms = input.terms;
  }
  into.unset |= input.unset;
  into.derived |= input.derived;
}

Shadow merged_inputs(const Warp& warp, std::span<const Operand> inputs, uint32_t lane) {
  Shadow merged;
  for (const Operand& input : inputs) merge(merged, warp.frame->shadow.get(input, lane));
  return merged;
}

void spoil(Shadow& shadow) {
  shadow.unset = kAllBits;
  shadow.derived = true;
}

/// A known 0 decides `and`, and a known 1 decides `or`, whatever the other side holds.
Shadow through_logic(const Warp& warp, const Instruction& in, uint32_t lane, Shadow result) {
  const uint64_t all = in.results[0].value_bits();
  uint64_t decided = 0;
  for (const Operand& input : in.all_inputs()) {
    const Shadow shadow = warp.frame->shadow.get(input, lane);
    const uint64_t value = warp.value(input, lane);
    const uint64_t deciding = (in.flow == Flow::And ? ~value : value) & all & ~shadow.unset;
    if (deciding == all && shadow.is_clean()) return {};
    decided |= deciding;
  }
  // Packing and masking never set unset bits; `flags |= bit` does, and needs the rest of the word.
  result.derived |= in.flow == Flow::Or && (decided & result.unset) != 0;
  result.unset &= ~decided;
  return result;
}

Shadow through_selection(const Warp& warp, const Instruction& in, uint32_t lane) {
  const Shadow condition = warp.frame->shadow.get(in.inputs[2], lane);
  Shadow result =
      merged_inputs(warp, in.all_inputs().subspan(warp.value(in.inputs[2], lane) != 0 ? 0 : 1, 1), lane);
  merge(result, condition);
  if (condition.unset != 0) spoil(result);
  return result;
}

/// `result` comes in as the merged state of the inputs.
Shadow through(const Warp& warp, const Instruction& in, uint32_t lane, Shadow result) {
  if (in.flow == Flow::And || in.flow == Flow::Or) return through_logic(warp, in, lane, result);
  if (in.flow == Flow::Selects) return through_selection(warp, in, lane);
  if (result.unset == 0) return result;
  if (in.flow == Flow::MovesBits) {
    if (merged_inputs(warp, in.all_inputs().subspan(in.data_inputs), lane).unset != 0) spoil(result);
    // Copying moves whole bytes. Any other shift is arithmetic, such as `2 * x`.
    const bool shifts = in.data_inputs == 1 && in.input_count == 2;
    result.derived |= shifts && warp.value(in.inputs[1], lane) % 8 != 0;
    return result;
  }
  result.derived = true;
  if (in.flow != Flow::Xor) result.unset |= in.flow == Flow::Carries ? 0 - result.unset : kAllBits;
  return result;
}

/// Gives an unset result its `terms`, and makes it set if they cancel. `fresh` is a new term.
void add_up_terms(const Warp& warp, const Instruction& in, uint32_t lane, uint64_t fresh, Shadow& result) {
  const auto input = [&](uint32_t index) { return warp.frame->shadow.get(in.inputs[index], lane); };
  if (in.algebra == Algebra::Copy || (in.flow == Flow::Selects && input(2).unset == 0)) return;
  const bool is_sum =
      in.flow == Flow::Carries && (in.algebra == Algebra::Add || in.algebra == Algebra::Subtract);
  result.terms = fresh;
  if (!is_sum) return;
  const Shadow first = input(0);
  const Shadow second = input(1);
  if ((first.unset != 0 && first.terms == 0) || (second.unset != 0 && second.terms == 0)) return;
  const uint64_t added = second.unset == 0 ? 0 : in.algebra == Algebra::Add ? second.terms : 0 - second.terms;
  result.terms = (first.unset == 0 ? 0 : first.terms) + added;
  if (result.terms == 0) result = {.loads = result.loads};
}

/// Whether `through` looks at the value of an input, and not just at its state.
bool value_matters(const Instruction& in, uint32_t index, const Shadow& input, const Shadow& merged) {
  if (in.flow == Flow::Selects) return index == 2;
  if (in.flow == Flow::MovesBits) return index >= in.data_inputs && merged.unset != 0;
  if (in.flow != Flow::And && in.flow != Flow::Or) return false;
  return input.is_clean() || (merged.unset != 0 && input.unset != in.inputs[index].value_bits());
}

/// Lanes whose results get the same state as those of `lane`, whose inputs together have the state `merged`.
LaneMask lanes_with_same_fate(const Warp& warp, const Instruction& in, uint32_t lane, const Shadow& merged) {
  const ShadowFile& shadows = warp.frame->shadow;
  LaneMask alike = kAllLanes;
  for (uint32_t index = 0; index < in.input_count; ++index) {
    const Operand& input = in.inputs[index];
    alike &= shadows.lanes_like(input, lane);
    if (!input.is_register() || !value_matters(in, index, shadows.get(input, lane), merged)) continue;
    if (!input.is_predicate()) return kLaneBit[lane];
    alike &= has_lane(warp.predicate(input), lane) ? warp.predicate(input) : ~warp.predicate(input);
  }
  return alike;
}

/// `overflowing` are those of `lanes` that may overflow or have done so, which are followed one by one.
void propagate(Warp& warp, const Instruction& in, LaneMask lanes, LaneMask overflowing) {
  MovedBits moved;
  bool has_moved = false;
  const uint64_t fresh_term = in.result_count == 1 ? warp.launch->records.terms.next() : 0;
  for (LaneMask rest = lanes; rest != 0;) {
    const uint32_t lane = first_lane(rest);
    const Shadow merged = merged_inputs(warp, in.all_inputs(), lane);
    Shadow result = through(warp, in, lane, merged);
    if (result.unset != 0) add_up_terms(warp, in, lane, fresh_term, result);
    const bool moves = in.flow == Flow::MovesBits && result.unset != 0 &&
                       merged_inputs(warp, in.all_inputs().subspan(in.data_inputs), lane).unset == 0;
    if (moves && !std::exchange(has_moved, true)) move_unset_bits(warp, in, lanes, moved);
    LaneMask alike = kLaneBit[lane];
    if (has_lane(overflowing, lane)) {
      follow_overflow(warp, in, lane, result);
    } else {
      alike = rest & ~overflowing & lanes_with_same_fate(warp, in, lane, merged);
    }
    if (in.doubtful_results == 0) confirm_loads(warp, alike, result);
    for (uint32_t index = 0; index < in.result_count; ++index) {
      if (moves) result.unset = moved_bits_of(moved, in, index, lane);
      warp.frame->shadow.set_lanes(in.results[index], alike, result);
    }
    rest &= ~alike;
  }
}

LaneMask lanes_with_overflowed_input(const Warp& warp, const Instruction& in, LaneMask lanes) {
  const ShadowFile& shadows = warp.frame->shadow;
  LaneMask overflowed = 0;
  for (const Operand& input : in.all_inputs()) {
    shadows.for_each_state(input, shadows.marked(input) & lanes, [&](LaneMask alike, const Shadow& shadow) {
      overflowed |= shadow.overflow_at != nullptr ? alike : 0;
    });
  }
  return overflowed;
}

void clear_results(Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const Operand& result : in.all_results()) warp.frame->shadow.clear(result, lanes);
}

}  // namespace

void follow_values(Warp& warp, const Instruction& in, LaneMask lanes, LaneMask overflowing) {
  const ShadowFile& shadows = warp.frame->shadow;
  decide(warp, in, in.guard, warp.active);
  LaneMask marked = overflowing;
  for (const Operand& input : in.all_inputs()) marked |= shadows.marked(input) & lanes;
  const bool sends = in.flow == Flow::Stores || in.flow == Flow::Exchanges;
  if (!sends && in.flow != Flow::Originates) {
    if (in.carries_index) overflowing |= lanes_with_overflowed_input(warp, in, marked);
    if (marked != 0) propagate(warp, in, marked, overflowing);
    return clear_results(warp, in, lanes & ~marked);
  }
  for (uint32_t index = 0; index < in.input_count && marked != 0; ++index) {
    const bool is_sent = sends && (index == 0) == (in.flow == Flow::Exchanges);
    is_sent ? pass_on(warp, in.inputs[index], lanes) : decide(warp, in, in.inputs[index], lanes);
  }
  if (!sends) clear_results(warp, in, lanes);
}

}  // namespace warpfuzz::checks
