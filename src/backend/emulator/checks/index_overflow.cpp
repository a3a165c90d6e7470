#include "backend/emulator/checks/index_overflow.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <set>
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/program/function_context.hpp"
#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// The instructions that an address is made by, found by walking back from every access.
class AddressSlice {
 public:
  AddressSlice(FlowGraph& graph, const Function& function)
      : function_(function), definitions_(graph.register_bytes.size()) {
    for (BasicBlock& block : graph.blocks) {
      for (IrInstruction& ir : block.code) {
        if (!ir.results.empty()) definitions_[ir.results.front().slot].push_back(&ir);
      }
    }
  }

  /// Returns, by register, whether it can reach one of `addresses`.
  std::vector<bool> reach(std::vector<uint32_t> addresses) const {
    std::vector<bool> reaches(definitions_.size());
    while (!addresses.empty()) {
      const uint32_t number = addresses.back();
      addresses.pop_back();
      if (reaches[number]) continue;
      reaches[number] = true;
      for (const IrInstruction* ir : definitions_[number]) {
        if (!carries_index(*ir)) continue;
        for_each_use(*ir, [&](const Operand& use) { addresses.push_back(use.slot); });
      }
    }
    return reaches;
  }

  bool carries_index(const IrInstruction& ir) const {
    const Algebra algebra = ir.instruction.algebra;
    if (algebra == Algebra::None || algebra == Algebra::Quotient || algebra == Algebra::Mask) return false;
    return ir.results.front().is_wide() || (!takes_remainder(ir) && !multiplies_by_hash_constant(ir));
  }

 private:
  template <class Test>
  bool is_defined_by(const Operand& operand, Test test) const {
    return operand.is_register() && std::ranges::any_of(definitions_[operand.slot],
                                                        [&](const IrInstruction* ir) { return test(*ir); });
  }

  int32_t constant_factor(const IrInstruction& ir) const {
    const Algebra algebra = ir.instruction.algebra;
    if (algebra != Algebra::Multiply && algebra != Algebra::MultiplyAdd) return 0;
    const Operand& factor = ir.inputs[ir.inputs[1].is_register() ? 0 : 1];
    return factor.is_register() ? 0 : static_cast<int32_t>(constant_value(function_, factor));
  }

  /// Signed division adds a correction to its shifted value, hence the depth.
  bool is_quotient(const Operand& operand, int depth = 2) const {
    return is_defined_by(operand, [&](const IrInstruction& ir) {
      const Algebra algebra = ir.instruction.algebra;
      if (algebra != Algebra::Add && algebra != Algebra::Copy) return algebra == Algebra::Quotient;
      return depth > 0 && std::ranges::any_of(
                              ir.inputs, [&](const Operand& input) { return is_quotient(input, depth - 1); });
    });
  }

  bool scales_quotient(const IrInstruction& ir) const {
    const Algebra algebra = ir.instruction.algebra;
    return (algebra == Algebra::Multiply || algebra == Algebra::MultiplyAdd ||
            algebra == Algebra::ShiftLeft) &&
           (is_quotient(ir.inputs[0]) || is_quotient(ir.inputs[1]));
  }

  /// nvcc writes `x % c` as `x - q * c`, `x + q * -c` or `x - (y & -c)`.
  bool takes_remainder(const IrInstruction& ir) const {
    const auto adds_negative_multiple = [&](const IrInstruction& product) {
      return scales_quotient(product) && constant_factor(product) < 0;
    };
    switch (ir.instruction.algebra) {
      case Algebra::Subtract:
        return is_defined_by(ir.inputs[1], [&](const IrInstruction& part) {
          return part.instruction.algebra == Algebra::Mask || scales_quotient(part);
        });
      case Algebra::Add:
        return is_defined_by(ir.inputs[0], adds_negative_multiple) ||
               is_defined_by(ir.inputs[1], adds_negative_multiple);
      default: return adds_negative_multiple(ir);
    }
  }

  /// Such constants are hash multipliers and modular inverses, not strides.
  bool multiplies_by_hash_constant(const IrInstruction& ir) const {
    const int64_t factor = constant_factor(ir);
    return factor % 2 != 0 && std::abs(factor) > (1 << 29);
  }

  const Function& function_;
  std::vector<std::vector<const IrInstruction*>> definitions_;
};

/// Adds the values that may come back as indices: arguments and results of calls, and what is stored to a
/// space from which the function loads one.
void add_stored_indices(const std::vector<IrInstruction*>& code, const std::vector<bool>& reaches,
                        std::vector<uint32_t>& addresses) {
  std::set<ptx::Space> holding_indices;
  for (const IrInstruction* ir : code) {
    const MemoryUse& use = ir->instruction.memory;
    const auto is_index = [&](const Operand& result) { return result.bytes == 4 && reaches[result.slot]; };
    if (use.reads && !use.non_coherent && !use.in_frame && std::ranges::any_of(ir->results, is_index))
      holding_indices.insert(use.space);
  }
  for (const IrInstruction* ir : code) {
    const MemoryUse& use = ir->instruction.memory;
    if (ir->instruction.flow != Flow::Stores || use.is_atomic ||
        !(use.in_frame || holding_indices.contains(use.space)))
      continue;
    for (const Operand& value : std::span(ir->inputs).subspan(1)) {
      if (value.is_register()) addresses.push_back(value.slot);
    }
  }
}

bool can_overflow(const IrInstruction& ir) {
  const Algebra algebra = ir.instruction.algebra;
  return algebra >= Algebra::Add && algebra <= Algebra::ShiftLeft && ir.results.front().bytes == 4;
}

LaneMask screen(const Warp& warp, const Instruction& in) {
  const uint32_t* a = warp.values<uint32_t>(in.inputs[0]);
  const uint32_t* b = warp.values<uint32_t>(in.inputs[1]);
  const auto is_high = [](uint32_t bits) { return static_cast<int32_t>(bits) < 0; };
  if (in.algebra == Algebra::Add) {
    // Adding a small negative number cannot overflow, and is far too common to follow.
    return lanes_where([&](uint32_t lane) {
      return is_high((a[lane] & b[lane]) | (~(a[lane] | b[lane]) & (a[lane] + b[lane])));
    });
  }
  if (in.algebra == Algebra::Subtract)
    return lanes_where([&](uint32_t lane) { return is_high((a[lane] - b[lane]) & ~a[lane]); });
  if (in.algebra == Algebra::ShiftLeft) {
    return lanes_where([&](uint32_t lane) { return a[lane] >> (31 - std::min(b[lane], 31U)) != 0; });
  }
  const uint32_t* c = in.algebra == Algebra::MultiplyAdd ? warp.values<uint32_t>(in.inputs[2]) : nullptr;
  const auto as_float = [](uint32_t bits) { return static_cast<float>(static_cast<int32_t>(bits)); };
  constexpr float kSafe = 0x1p30F;
  const auto is_large = [&](uint32_t lane) {
    return std::abs(as_float(a[lane]) * as_float(b[lane])) >= kSafe;
  };
  const uint32_t* addend = c == nullptr ? a : c;
  if (are_all_zero([&](uint32_t lane) { return (a[lane] | b[lane]) >> 15 | addend[lane] >> 30; })) return 0;
  if (c == nullptr) return lanes_where(is_large);
  return lanes_where(
      [&](uint32_t lane) { return is_large(lane) | (static_cast<int32_t>(c[lane]) >= (1 << 30)); });
}

int64_t saturated(__int128_t value) {
  constexpr int64_t kLimit = int64_t{1} << 62;
  return static_cast<int64_t>(std::clamp<__int128_t>(value, -kLimit, kLimit));
}

/// The exact result, with operands that have no mark read as `Reading`.
template <class Reading>
int64_t exact_result(const Warp& warp, const Instruction& in, uint32_t lane) {
  const auto input = [&](uint32_t index) -> __int128_t {
    const Shadow shadow = warp.frame->shadow.get(in.inputs[index], lane);
    return shadow.overflow_at != nullptr ? shadow.true_value
                                         : static_cast<Reading>(warp.value(in.inputs[index], lane));
  };
  switch (in.algebra) {
    case Algebra::Add: return saturated(input(0) + input(1));
    case Algebra::Subtract: return saturated(input(0) - input(1));
    case Algebra::Multiply: return saturated(input(0) * input(1));
    case Algebra::MultiplyAdd: return saturated(input(0) * input(1) + input(2));
    default:
      return saturated(input(0) * (int64_t{1} << std::min<uint64_t>(warp.value(in.inputs[1], lane), 32)));
  }
}

void copy_mark(const Shadow& from, Shadow& to) {
  if (from.overflow_at == nullptr) return;
  to.overflow_at = from.overflow_at;
  to.true_value = from.true_value;
}

void follow_narrow_arithmetic(const Warp& warp, const Instruction& in, uint32_t lane, Shadow& result) {
  // nvcc writes a sum as `or` where no bit can carry.
  if (in.flow == Flow::Or && (warp.value(in.inputs[0], lane) & warp.value(in.inputs[1], lane)) != 0) return;
  const int64_t as_signed = exact_result<int32_t>(warp, in, lane);
  const int64_t as_unsigned = exact_result<uint32_t>(warp, in, lane);
  const auto fits_either = [](int64_t value) { return value >= INT32_MIN && value <= int64_t{UINT32_MAX}; };
  const bool harmless = as_signed == as_unsigned ? as_signed >= 0 && as_signed <= INT32_MAX
                                                 : fits_either(as_signed) || fits_either(as_unsigned);
  if (harmless) return;
  result.true_value = as_signed;
  result.overflow_at = &in;
  // The blame stays with an earlier step, unless that one still fitted some 32-bit type and this one does
  // not.
  for (const Operand& input : in.all_inputs()) {
    const Shadow shadow = warp.frame->shadow.get(input, lane);
    if (shadow.overflow_at != nullptr &&
        (!fits_either(shadow.true_value) || (shadow.true_value > 0 && fits_either(as_signed))))
      result.overflow_at = shadow.overflow_at;
  }
}

}  // namespace

void plan_overflow_tracking(FlowGraph& graph, const Function& function, bool enabled) {
  std::vector<uint32_t> addresses;
  std::vector<IrInstruction*> code;
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code) {
      code.push_back(&ir);
      if (!enabled || ir.instruction.memory.bytes == 0) continue;
      if (ir.inputs[0].is_register() && ir.inputs[0].is_wide()) addresses.push_back(ir.inputs[0].slot);
    }
  }
  const AddressSlice slice(graph, function);
  if (enabled) add_stored_indices(code, slice.reach(addresses), addresses);
  const std::vector<bool> reaches = slice.reach(std::move(addresses));
  for (IrInstruction* ir : code) {
    Instruction& in = ir->instruction;
    in.carries_index = slice.carries_index(*ir) && reaches[ir->results.front().slot];
    if (in.carries_index && can_overflow(*ir)) in.watch |= WatchOverflow;
  }
}

LaneMask lanes_that_may_overflow(const Warp& warp, const Instruction& in) {
  static const auto kScreen = vectorised<screen>();
  return kScreen(warp, in);
}

void follow_overflow(const Warp& warp, const Instruction& in, uint32_t lane, Shadow& result) {
  const ShadowFile& shadows = warp.frame->shadow;
  if ((in.watch & WatchOverflow) != 0) return follow_narrow_arithmetic(warp, in, lane, result);
  if (in.algebra == Algebra::Select) {
    return copy_mark(shadows.get(in.inputs[warp.value(in.inputs[2], lane) != 0 ? 0 : 1], lane), result);
  }
  for (const Operand& input : in.all_inputs()) {
    const Shadow shadow = shadows.get(input, lane);
    const uint64_t bits = warp.value(input, lane);
    const bool widens =
        !input.is_wide() && (in.algebra == Algebra::WidenSigned || in.algebra == Algebra::WidenUnsigned);
    const int64_t widened =
        in.algebra == Algebra::WidenSigned ? static_cast<int32_t>(bits) : static_cast<int64_t>(bits);
    if (widens ? widened != shadow.true_value : input.bytes == in.results[0].bytes) copy_mark(shadow, result);
  }
}

void report_overflow(const Warp& warp, const Instruction& in, uint32_t lane, const Shadow& address) {
  Reporter& reporter = warp.launch->machine.reporter;
  if (!reporter.is_new(*warp.launch, FindingKind::IndexOverflow,
                       place_of(*address.overflow_at, in, warp.frame)))
    return;
  reporter.report(
      *warp.launch,
      {.kind = FindingKind::IndexOverflow,
       .message =
           fmt::format("an offset that should be {} wrapped round in 32 bits on its way into an address",
                       address.true_value),
       .sites = {site_of("overflow", warp, lane, *address.overflow_at), site_of("access", warp, lane, in)}});
}

}  // namespace warpfuzz::checks
