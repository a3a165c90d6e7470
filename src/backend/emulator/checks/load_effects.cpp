#include "backend/emulator/checks/load_effects.hpp"

#include <algorithm>
#include <utility>

#include "backend/emulator/program/register_set.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

/// Compilers speculate only a few cheap steps, so a value that has been worked on for longer was meant to be
/// used.
constexpr uint32_t kLongestSpeculation = 4;

bool has_effect(const Draft& draft) {
  const Flow flow = draft.instruction.flow;
  return flow == Flow::Originates || flow == Flow::Stores || flow == Flow::Exchanges;
}

/// Whether it may drop an input, depending on the others.
bool may_discard(const Draft& draft, size_t input) {
  const Flow flow = draft.instruction.flow;
  if (flow == Flow::Selects) return input < 2;
  return (flow == Flow::And || flow == Flow::Or) && draft.results.front().is_predicate();
}

/// For each draft: whether its results count as used whatever becomes of them. Besides long chains, that goes
/// for what a loop accumulates, which would otherwise be followed for the whole loop.
std::vector<std::vector<bool>> find_deliberate_work(const FlowGraph& graph) {
  std::vector<uint32_t> definitions(graph.register_bytes.size());
  for (const BasicBlock& block : graph.blocks) {
    for (const Draft& draft : block.drafts) {
      for (const Operand& result : draft.results) ++definitions[result.slot];
    }
  }
  std::vector<uint32_t> steps_since_load(graph.register_bytes.size());
  std::vector<std::vector<bool>> deliberate;
  for (const BasicBlock& block : graph.blocks) {
    deliberate.emplace_back();
    for (const Draft& draft : block.drafts) {
      uint32_t steps = 0;
      for_each_use(draft, [&](const Operand& use) { steps = std::max(steps, steps_since_load[use.slot]); });
      const Flow flow = draft.instruction.flow;
      const bool computes = flow == Flow::Computes || flow == Flow::Carries || flow == Flow::Xor;
      const bool accumulates =
          computes && block.in_loop && !draft.results.empty() && definitions[draft.results[0].slot] > 1;
      deliberate.back().push_back(!has_effect(draft) &&
                                  (accumulates || (computes && steps > kLongestSpeculation)));
      steps = draft.instruction.memory.reads ? 1 : steps == 0 || deliberate.back().back() ? 0 : steps + 1;
      for (const Operand& result : draft.results) steps_since_load[result.slot] = steps;
    }
  }
  return deliberate;
}

/// Turns the registers that are sure to have an effect after a draft into those that are before it.
void step_back(Draft& draft, bool deliberate, RegisterSet& effective) {
  uint8_t doubtful = 0;
  for (size_t i = 0; i < std::min<size_t>(draft.results.size(), 8); ++i) {
    if (!deliberate && !effective.has(draft.results[i].slot)) doubtful |= 1 << i;
  }
  draft.instruction.doubtful_results = doubtful;
  for (const Operand& result : draft.results) effective.remove(result.slot);
  if (draft.instruction.guard.is_register()) effective.add(draft.instruction.guard.slot);
  if (!has_effect(draft) && std::popcount(doubtful) == static_cast<int>(draft.results.size())) return;
  for (size_t i = 0; i < draft.inputs.size(); ++i) {
    if (draft.inputs[i].is_register() && !may_discard(draft, i)) effective.add(draft.inputs[i].slot);
  }
}

}  // namespace

void find_doubtful_results(FlowGraph& graph) {
  const std::vector<std::vector<bool>> deliberate = find_deliberate_work(graph);
  std::vector<RegisterSet> at_start(graph.blocks.size(), RegisterSet(graph.lasting_registers, true));
  for (bool changed = true; std::exchange(changed, false);) {
    for (size_t index = graph.blocks.size(); index-- != 0;) {
      BasicBlock& block = graph.blocks[index];
      RegisterSet effective(graph.register_bytes.size());
      if (!block.successors.empty()) effective.add_all(at_start[block.successors.front()]);
      for (const uint32_t successor : block.successors) effective.keep_only(at_start[successor]);
      for (size_t i = block.drafts.size(); i-- != 0;)
        step_back(block.drafts[i], deliberate[index][i], effective);
      changed |= at_start[index].copy(effective);
    }
  }
}

}  // namespace warpfuzz::checks
