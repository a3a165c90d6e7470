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

bool has_effect(const IrInstruction& ir) {
  const Flow flow = ir.instruction.flow;
  return flow == Flow::Originates || flow == Flow::Stores || flow == Flow::Exchanges;
}

/// Whether it may drop an input, depending on the others.
bool may_discard(const IrInstruction& ir, size_t input) {
  const Flow flow = ir.instruction.flow;
  if (flow == Flow::Selects) return input < 2;
  return (flow == Flow::And || flow == Flow::Or) && ir.results.front().is_predicate();
}

/// Finds the IR instructions whose results count as used whatever becomes of them. Besides long chains, that
/// goes for what a loop accumulates, which would otherwise be followed for the whole loop.
std::vector<std::vector<bool>> find_deliberate_work(const FlowGraph& graph) {
  std::vector<uint32_t> definitions(graph.register_bytes.size());
  for (const BasicBlock& block : graph.blocks) {
    for (const IrInstruction& ir : block.code) {
      for (const Operand& result : ir.results) ++definitions[result.slot];
    }
  }
  std::vector<uint32_t> steps_since_load(graph.register_bytes.size());
  std::vector<std::vector<bool>> deliberate;
  for (const BasicBlock& block : graph.blocks) {
    deliberate.emplace_back();
    for (const IrInstruction& ir : block.code) {
      uint32_t steps = 0;
      for_each_use(ir, [&](const Operand& use) { steps = std::max(steps, steps_since_load[use.slot]); });
      const Flow flow = ir.instruction.flow;
      const bool computes = flow == Flow::Computes || flow == Flow::Carries || flow == Flow::Xor;
      const bool accumulates =
          computes && block.in_loop && !ir.results.empty() && definitions[ir.results[0].slot] > 1;
      deliberate.back().push_back(!has_effect(ir) &&
                                  (accumulates || (computes && steps > kLongestSpeculation)));
      steps = ir.instruction.memory.reads ? 1 : steps == 0 || deliberate.back().back() ? 0 : steps + 1;
      for (const Operand& result : ir.results) steps_since_load[result.slot] = steps;
    }
  }
  return deliberate;
}

/// Turns the registers that are sure to have an effect after an IR instruction into those that are before it.
void step_back(IrInstruction& ir, bool deliberate, RegisterSet& effective) {
  uint8_t doubtful = 0;
  for (size_t i = 0; i < std::min<size_t>(ir.results.size(), 8); ++i) {
    if (!deliberate && !effective.has(ir.results[i].slot)) doubtful |= 1 << i;
  }
  ir.instruction.doubtful_results = doubtful;
  for (const Operand& result : ir.results) effective.remove(result.slot);
  if (ir.instruction.guard.is_register()) effective.add(ir.instruction.guard.slot);
  // A store that is predicated off has no effect, so whether its value has one shows only when it runs.
  const bool may_be_skipped = ir.is_guarded() && ir.instruction.flow == Flow::Stores;
  if (!has_effect(ir) && std::popcount(doubtful) == static_cast<int>(ir.results.size())) return;
  for (size_t i = 0; i < (may_be_skipped ? 0 : ir.inputs.size()); ++i) {
    if (ir.inputs[i].is_register() && !may_discard(ir, i)) effective.add(ir.inputs[i].slot);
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
      for (size_t i = block.code.size(); i-- != 0;) step_back(block.code[i], deliberate[index][i], effective);
      changed |= at_start[index].copy(effective);
    }
  }
}

}  // namespace warpfuzz::checks
