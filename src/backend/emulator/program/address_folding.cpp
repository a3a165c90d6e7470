#include "backend/emulator/program/address_folding.hpp"

#include <algorithm>
#include <span>

namespace warpfuzz::emulator {
namespace {

/// Its accesses are mostly close by, and looking further would make long blocks slow to decode.
constexpr size_t kFurthestAccess = 128;

bool adds_constant(const IrInstruction& ir) {
  const Instruction& in = ir.instruction;
  return in.algebra == Algebra::Add && in.flow == Flow::Carries && !ir.is_guarded() &&
         ir.results[0].is_wide() && ir.inputs[0].is_register() != ir.inputs[1].is_register();
}

bool defines(const IrInstruction& ir, const Operand& reg) {
  return std::ranges::count(ir.results, reg.slot, &Operand::slot) != 0;
}

/// `mentions` counts the uses and definitions of the sum's register. It says whether the sum is no longer
/// needed.
bool fold(const IrInstruction& sum, std::span<IrInstruction> later, uint32_t mentions) {
  const Operand& offset = sum.inputs[sum.inputs[0].is_register() ? 0 : 1];
  const Operand& pointer = sum.inputs[sum.inputs[0].is_register() ? 1 : 0];
  std::vector<IrInstruction*> accesses;
  for (IrInstruction& ir : later.first(std::min(later.size(), kFurthestAccess))) {
    if (ir.may_add_pointer && ir.inputs[0].is_register() && ir.inputs[0].slot == sum.results[0].slot)
      accesses.push_back(&ir);
    if (accesses.size() + 1 == mentions || defines(ir, offset)) break;
  }
  if (accesses.empty() || accesses.size() + 1 != mentions) return false;
  for (IrInstruction* access : accesses) {
    access->inputs[0] = offset;
    access->instruction.added_pointer = pointer.offset;
    access->may_add_pointer = false;
  }
  return true;
}

}  // namespace

void fold_addresses(FlowGraph& graph) {
  std::vector<uint32_t> mentions(graph.register_bytes.size());
  for (const BasicBlock& block : graph.blocks) {
    for (const IrInstruction& ir : block.code)
      for_each_register(ir, [&](const Operand& reg) { ++mentions[reg.slot]; });
  }
  for (BasicBlock& block : graph.blocks) {
    std::vector<IrInstruction> kept;
    for (size_t index = 0; index < block.code.size(); ++index) {
      IrInstruction& ir = block.code[index];
      if (!adds_constant(ir) ||
          !fold(ir, std::span(block.code).subspan(index + 1), mentions[ir.results[0].slot]))
        kept.push_back(std::move(ir));
    }
    block.code = std::move(kept);
  }
}

void find_repeated_bases(FlowGraph& graph) {
  for (BasicBlock& block : graph.blocks) {
    const IrInstruction* last = nullptr;
    for (IrInstruction& ir : block.code) {
      const uint8_t bytes = ir.instruction.memory.bytes;
      if (last != nullptr && bytes == last->instruction.memory.bytes && &ir - last <= UINT8_MAX &&
          ir.inputs[0].slot == last->inputs[0].slot && ir.inputs[0].bytes == last->inputs[0].bytes)
        ir.instruction.same_base_before = &ir - last;
      if (bytes != 0) last = ir.is_guarded() || !ir.inputs[0].is_register() ? nullptr : &ir;
      if (last != nullptr && (ir.needs_all_lanes || defines(ir, last->inputs[0]))) last = nullptr;
    }
  }
}

}  // namespace warpfuzz::emulator
