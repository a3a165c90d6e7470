#include "backend/emulator/program/kernel.hpp"

#include <algorithm>

#include "ptx/parser.hpp"

namespace warpfuzz::emulator {

std::vector<SourceFrame> source_stack(const Instruction& instruction) {
  const Function& function = *instruction.function;
  const Function::Source& source = function.sources[instruction.statement];
  const std::string own_name = demangle(std::string(function.syntax->name));
  std::vector<SourceFrame> stack;
  for (uint32_t index = source.location; index != ptx::kNone; index = function.locations[index].inlined_at) {
    const ptx::Location& location = function.locations[index];
    const std::string inlined = ptx::inlined_function_name(*function.unit, location);
    const auto file = function.unit->files.find(location.file);
    stack.push_back({.function = inlined.empty() ? own_name : demangle(inlined),
                     .file = file == function.unit->files.end() ? "" : file->second,
                     .line = location.line,
                     .ptx_line = source.ptx_line});
  }
  if (stack.empty()) stack.push_back({.function = own_name, .ptx_line = source.ptx_line});
  return stack;
}

std::vector<SourceFrame> source_stack(const MemorySite& site) {
  std::vector<SourceFrame> stack = source_stack(*site.instruction);
  for (const CallPath* path = site.path; path != nullptr && path->caller != nullptr; path = path->caller)
    std::ranges::move(source_stack(*path->call), std::back_inserter(stack));
  return stack;
}

std::string_view mnemonic_of(const Instruction& instruction) {
  return instruction.function->sources[instruction.statement].mnemonic;
}

uint64_t Kernel::nearest_shared_variable(uint64_t address) const {
  const uint64_t offset = address - window_middle(kSharedWindow);
  uint64_t nearest = UINT64_MAX;
  uint64_t least = kCompactSharedBytes;
  for (size_t index = 0; index < shared_variables.size() && offset < uint64_t{2} * kCompactSharedBytes;
       ++index) {
    const SharedVariable& variable = shared_variables[index];
    if (index == kDynamicShared && variable.address == 0) continue;
    const uint64_t end = index == kDynamicShared ? UINT64_MAX : variable.address + variable.size;
    const uint64_t distance = offset < variable.address ? variable.address - offset
                              : offset < end            ? 0
                                                        : offset - end + 1;
    if (distance > least) continue;
    nearest = index;
    least = distance;
  }
  return nearest;
}

}  // namespace warpfuzz::emulator
