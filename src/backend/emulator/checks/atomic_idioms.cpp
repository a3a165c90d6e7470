#include "backend/emulator/checks/atomic_idioms.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr uint8_t kWordBytes = 4;

bool is_compare_and_swap(const IrInstruction& ir) {
  const MemoryUse& use = ir.instruction.memory;
  return use.strong && use.reads && use.writes && ir.inputs.size() == 3;
}

/// Under -G, `atomicCAS` stays a call, and the guess is what is stored as its second argument.
bool passes_guess(const IrInstruction& ir, const Function& function) {
  if (!ir.instruction.memory.in_frame || !ir.instruction.memory.writes) return false;
  const auto call =
      std::ranges::upper_bound(function.calls, ir.instruction.statement, {}, &CallSite::statement);
  return call != function.calls.end() && call->callee != nullptr && call->arguments.size() == 3 &&
         call->arguments[1].begin == ir.instruction.immediate &&
         call->callee->syntax->name.find("atomicCAS") != std::string_view::npos;
}

void strengthen_guesses(const std::vector<IrInstruction*>& code, size_t registers, const Function& function) {
  std::vector<std::vector<IrInstruction*>> definitions(registers);
  std::vector<Operand> guesses;
  for (IrInstruction* ir : code) {
    for (const Operand& result : ir->results) definitions[result.slot].push_back(ir);
    if (is_compare_and_swap(*ir) || passes_guess(*ir, function)) guesses.push_back(ir->inputs[1]);
  }
  while (!guesses.empty()) {
    const Operand guess = guesses.back();
    guesses.pop_back();
    if (!guess.is_register()) continue;
    for (IrInstruction* ir : std::exchange(definitions[guess.slot], {})) {
      Instruction& in = ir->instruction;
      if (in.memory.reads && !in.memory.strong) in.memory.strong = in.memory.is_guess = true;
      guesses.insert(guesses.end(), ir->inputs.begin(), ir->inputs.begin() + in.data_inputs);
    }
  }
}

}  // namespace

void allow_atomic_idioms(FlowGraph& graph, const Function& function, bool strict) {
  std::vector<IrInstruction*> code;
  for (BasicBlock& block : graph.blocks) {
    for (IrInstruction& ir : block.code) code.push_back(&ir);
  }
  if (!strict) strengthen_guesses(code, graph.register_bytes.size(), function);
  for (IrInstruction* ir : code) {
    MemoryUse& use = ir->instruction.memory;
    use.may_overhang = use.strong && use.reads && use.bytes == kWordBytes;
  }
}

}  // namespace warpfuzz::checks
