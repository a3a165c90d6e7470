#include "backend/emulator/checks/atomic_idioms.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr uint8_t kWordBytes = 4;

bool is_compare_and_swap(const Draft& draft) {
  const MemoryUse& use = draft.instruction.memory;
  return use.strong && use.reads && use.writes && draft.inputs.size() == 3;
}

/// Under -G, `atomicCAS` stays a call, and the guess is what is stored as its second argument.
bool passes_guess(const Draft& draft, const Function& function) {
  if (!draft.instruction.memory.in_frame || !draft.instruction.memory.writes) return false;
  const auto call =
      std::ranges::upper_bound(function.calls, draft.instruction.statement, {}, &CallSite::statement);
  return call != function.calls.end() && call->callee != nullptr && call->arguments.size() == 3 &&
         call->arguments[1].begin == draft.instruction.immediate &&
         call->callee->syntax->name.find("atomicCAS") != std::string_view::npos;
}

void strengthen_guesses(const std::vector<Draft*>& drafts, size_t registers, const Function& function) {
  std::vector<std::vector<Draft*>> definitions(registers);
  std::vector<Operand> guesses;
  for (Draft* draft : drafts) {
    for (const Operand& result : draft->results) definitions[result.slot].push_back(draft);
    if (is_compare_and_swap(*draft) || passes_guess(*draft, function)) guesses.push_back(draft->inputs[1]);
  }
  while (!guesses.empty()) {
    const Operand guess = guesses.back();
    guesses.pop_back();
    if (!guess.is_register()) continue;
    for (Draft* draft : std::exchange(definitions[guess.slot], {})) {
      Instruction& in = draft->instruction;
      if (in.memory.reads) in.memory.strong = true;
      guesses.insert(guesses.end(), draft->inputs.begin(), draft->inputs.begin() + in.data_inputs);
    }
  }
}

}  // namespace

void allow_atomic_idioms(FlowGraph& graph, const Function& function) {
  std::vector<Draft*> drafts;
  for (BasicBlock& block : graph.blocks) {
    for (Draft& draft : block.drafts) drafts.push_back(&draft);
  }
  strengthen_guesses(drafts, graph.register_bytes.size(), function);
  for (Draft* draft : drafts) {
    MemoryUse& use = draft->instruction.memory;
    if (use.strong && use.reads && use.bytes == kWordBytes) use.spare_bytes = kWordBytes - 1;
  }
}

}  // namespace warpfuzz::checks
