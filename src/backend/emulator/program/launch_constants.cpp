#include "backend/emulator/program/launch_constants.hpp"

#include <algorithm>
#include <optional>

namespace warpfuzz::emulator {
namespace {

class Hoister {
 public:
  Hoister(const FlowGraph& graph, Function& function)
      : function_(function), definitions_(graph.register_bytes.size()), offsets_(definitions_.size()) {
    for (const BasicBlock& block : graph.blocks) {
      for (const IrInstruction& ir : block.code) {
        for (const Operand& result : ir.results) ++definitions_[result.slot];
      }
    }
  }

  void substitute(IrInstruction& ir) const {
    for (Operand& input : ir.inputs) {
      if (input.is_register() && offsets_[input.slot]) input = constant_for(input);
    }
  }

  /// Returns whether the IR instruction is no longer needed.
  bool hoist(IrInstruction ir) {
    const auto is_only_definition = [&](const Operand& result) { return definitions_[result.slot] == 1; };
    if (ir.is_guarded() || !std::ranges::all_of(ir.results, is_only_definition)) return false;
    if (ir.origin == Origin::Copy && !ir.inputs[0].is_register()) {
      offsets_[ir.results[0].slot] = ir.inputs[0].offset;
      return true;
    }
    if (ir.origin != Origin::Launch) return false;
    for (Operand& result : ir.results) {
      std::vector<Lanes<uint32_t>>& pool = function_.constants;
      offsets_[result.slot] = pool.size() * sizeof pool[0];
      pool.resize(pool.size() + storage_bytes(result.bytes) / sizeof pool[0]);
      result = constant_for(result);
    }
    function_.launch_constants.push_back(std::move(ir));
    return true;
  }

 private:
  Operand constant_for(const Operand& reg) const {
    return {.offset = *offsets_[reg.slot], .bytes = reg.bytes};
  }

  Function& function_;
  std::vector<uint32_t> definitions_;
  /// Each hoisted register lies at this offset among the constants.
  std::vector<std::optional<uint32_t>> offsets_;
};

}  // namespace

void hoist_launch_constants(FlowGraph& graph, Function& function) {
  Hoister hoister(graph, function);
  for (BasicBlock& block : graph.blocks) {
    std::vector<IrInstruction> kept;
    for (IrInstruction& ir : block.code) {
      hoister.substitute(ir);
      // No block may become empty.
      const bool must_stay = ir.origin == Origin::Lanes || (kept.empty() && &ir == &block.code.back());
      if (must_stay || !hoister.hoist(ir)) kept.push_back(std::move(ir));
    }
    block.code = std::move(kept);
  }
  // In a loop, a use may come before its definition.
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code) hoister.substitute(ir);
  }
}

}  // namespace warpfuzz::emulator
