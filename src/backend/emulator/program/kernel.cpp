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

}  // namespace warpfuzz::emulator
