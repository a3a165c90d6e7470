#include "backend/emulator/program/store_targets.hpp"

#include "backend/emulator/memory/addresses.hpp"
#include "backend/emulator/program/function_context.hpp"

namespace warpfuzz::emulator {
namespace {

/// What happens to a value on its way into an address, from the least to the most that rules out a pointer.
enum class Treatment : uint8_t {
  Added,
  ShiftedRight,  ///< It may be a pointer with a tag, but not the upper half of one.
  Scaled,        ///< It is an index.
  Unused,
};

/// Walks back from addresses. A pointer has more than 32 bits, so the walk ends at any narrower value.
class PointerSlice {
 public:
  PointerSlice(const FlowGraph& graph, const Function& function, StoreTargets& targets)
      : function_(function),
        targets_(targets),
        definitions_(graph.register_bytes.size()),
        treatments_(definitions_.size(), Treatment::Unused) {
    for (const BasicBlock& block : graph.blocks) {
      for (const IrInstruction& ir : block.code) {
        for (const Operand& result : ir.results) definitions_[result.slot].push_back(&ir);
      }
    }
  }

  void trace(const IrInstruction& store) {
    if (store.instruction.memory.agent != Agent::BulkStore)
      targets_.addresses.push_back(store.instruction.immediate);
    reach(store.inputs[0], Treatment::Added);
    while (!pending_.empty() && !targets_.anywhere) {
      const uint32_t slot = pending_.back();
      pending_.pop_back();
      for (const IrInstruction* ir : definitions_[slot]) step_back(*ir, slot, treatments_[slot]);
    }
  }

 private:
  void reach(const Operand& value, Treatment treatment) {
    if (!value.is_wide()) return;
    if (!value.is_register()) return targets_.addresses.push_back(constant_value(function_, value));
    if (treatment >= treatments_[value.slot]) return;
    treatments_[value.slot] = treatment;
    pending_.push_back(value.slot);
  }

  /// Whether its result may be a pointer although no input is one.
  bool may_make_pointer(const IrInstruction& ir, Treatment treatment) const {
    const Instruction& in = ir.instruction;
    if (treatment == Treatment::Scaled) return false;
    if (in.algebra == Algebra::ShiftLeft) return !scales(ir) && treatment == Treatment::Added;
    const auto is_half = [](const Operand& input) { return !input.is_wide() && input.is_register(); };
    const bool packs = in.flow == Flow::MovesBits && in.data_inputs > 1 &&
                       std::ranges::any_of(ir.inputs, is_half) && treatment == Treatment::Added;
    return packs || in.flow >= Flow::Originates;
  }

  bool scales(const IrInstruction& ir) const {
    constexpr uint64_t kHalfAPointer = 32;
    const Algebra algebra = ir.instruction.algebra;
    if (algebra != Algebra::ShiftLeft) return algebra == Algebra::Multiply || algebra == Algebra::MultiplyAdd;
    return !ir.inputs[1].is_register() && constant_value(function_, ir.inputs[1]) < kHalfAPointer;
  }

  void step_back(const IrInstruction& ir, uint32_t slot, Treatment treatment) {
    if (ir.origin == Origin::Launch) {
      const auto element = std::ranges::find(ir.results, slot, &Operand::slot) - ir.results.begin();
      return targets_.parameter_offsets.push_back(ir.instruction.immediate + element * sizeof(uint64_t));
    }
    targets_.anywhere |= may_make_pointer(ir, treatment);
    if (ir.instruction.flow >= Flow::Originates) return;
    if (ir.instruction.algebra == Algebra::Quotient) treatment = std::max(treatment, Treatment::ShiftedRight);
    for (size_t index = 0; index < ir.inputs.size(); ++index)
      reach(ir.inputs[index], index < 2 && scales(ir) ? Treatment::Scaled : treatment);
  }

  const Function& function_;
  StoreTargets& targets_;
  std::vector<std::vector<const IrInstruction*>> definitions_;
  std::vector<Treatment> treatments_;
  std::vector<uint32_t> pending_;
};

void sort_and_thin(std::vector<uint64_t>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

void find_store_targets(const FlowGraph& graph, const Function& function, StoreTargets& targets) {
  PointerSlice slice(graph, function, targets);
  for (const BasicBlock& block : graph.blocks) {
    for (const IrInstruction& ir : block.code) {
      const MemoryUse& use = ir.instruction.memory;
      targets.anywhere |= use.goes_by_tensor_map && use.agent == Agent::BulkStore;
      if (use.writes && use.space != ptx::Space::Shared && use.space != ptx::Space::Local) slice.trace(ir);
    }
  }
  std::erase_if(targets.addresses,
                [](uint64_t address) { return window_of(address) < kFirstAllocationWindow; });
  sort_and_thin(targets.addresses);
  sort_and_thin(targets.parameter_offsets);
}

}  // namespace warpfuzz::emulator
