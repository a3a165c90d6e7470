#include "backend/emulator/checks/hoisted_loads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

uint32_t location_of(const Instruction& in) { return in.function->sources[in.statement].location; }

/// Finds the next instruction that uses the value of `load` on another line, or gives null.
const Instruction* first_use_elsewhere(const Instruction& load) {
  std::set<uint32_t> holding;
  const auto holds_it = [&](const Operand& input) {
    return input.is_register() && holding.contains(input.slot);
  };
  const Instruction* end = load.function->instructions.data() + load.function->instructions.size();
  for (const Instruction* in = &load; in != end; ++in) {
    const bool uses_it =
        in == &load || holds_it(in->guard) || std::ranges::any_of(in->all_inputs(), holds_it);
    if (uses_it && location_of(*in) != location_of(load)) return in;
    for (const Operand& result : in->all_results()) {
      holding.erase(result.slot);
      if (uses_it) holding.insert(result.slot);
    }
  }
  return nullptr;
}

/// Whether a loop starts after `load`, and holds `use`.
bool is_in_a_later_loop(const Instruction& use, const Instruction& load) {
  const Function& function = *use.function;
  const Instruction* const* last = function.successors.data() + function.successors.size();
  return std::any_of(use.successors, last,
                     [&](const Instruction* target) { return target > &load && target <= &use; });
}

}  // namespace

void note_if_hoisted(const Instruction& access, Finding& finding) {
  if (!access.memory.reads || access.memory.strong || location_of(access) == ptx::kNone) return;
  const Instruction* use = first_use_elsewhere(access);
  if (use == nullptr || !is_in_a_later_loop(*use, access)) return;
  const Site used = {.stack = source_stack(*use)};
  const Site read = {.stack = source_stack(access)};
  if (blamed_frame(used)->line == blamed_frame(read)->line) return;
  finding.message += fmt::format(
      "\nif line {} has no such read, nvcc has moved it there from the loop that uses its value at line {}",
      blamed_frame(read)->line, blamed_frame(used)->line);
}

}  // namespace warpfuzz::checks
