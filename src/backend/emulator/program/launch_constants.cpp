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
      for (const Draft& draft : block.drafts) {
        for (const Operand& result : draft.results) ++definitions_[result.slot];
      }
    }
  }

  void substitute(Draft& draft) const {
    for (Operand& input : draft.inputs) {
      if (input.is_register() && offsets_[input.slot]) input = constant_for(input);
    }
  }

  /// Returns whether the draft is no longer needed.
  bool hoist(Draft draft) {
    const auto is_only_definition = [&](const Operand& result) { return definitions_[result.slot] == 1; };
    if (draft.is_guarded() || !std::ranges::all_of(draft.results, is_only_definition)) return false;
    if (draft.origin == Origin::Copy && !draft.inputs[0].is_register()) {
      offsets_[draft.results[0].slot] = draft.inputs[0].offset;
      return true;
    }
    if (draft.origin != Origin::Launch) return false;
    for (Operand& result : draft.results) {
      std::vector<Lanes<uint32_t>>& pool = function_.constants;
      offsets_[result.slot] = pool.size() * sizeof pool[0];
      pool.resize(pool.size() + storage_bytes(result.bytes) / sizeof pool[0]);
      result = constant_for(result);
    }
    function_.launch_constants.push_back(std::move(draft));
    return true;
  }

 private:
  Operand constant_for(const Operand& reg) const {
    return {.offset = *offsets_[reg.slot], .bytes = reg.bytes};
  }

  Function& function_;
  std::vector<uint32_t> definitions_;
  std::vector<std::optional<uint32_t>> offsets_;  ///< Among the constants.
};

}  // namespace

void hoist_launch_constants(FlowGraph& graph, Function& function) {
  Hoister hoister(graph, function);
  for (BasicBlock& block : graph.blocks) {
    std::vector<Draft> kept;
    for (Draft& draft : block.drafts) {
      hoister.substitute(draft);
      // No block may become empty.
      const bool must_stay =
          draft.origin == Origin::Lanes || (kept.empty() && &draft == &block.drafts.back());
      if (must_stay || !hoister.hoist(draft)) kept.push_back(std::move(draft));
    }
    block.drafts = std::move(kept);
  }
  // In a loop, a use may come before its definition.
  for (BasicBlock& block : graph.blocks) {
    for (Draft& draft : block.drafts) hoister.substitute(draft);
  }
}

}  // namespace warpfuzz::emulator
