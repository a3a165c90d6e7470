#include "backend/emulator/program/reached_lines.hpp"

#include <utility>

namespace warpfuzz::emulator {
namespace {

uint32_t location_of(const Instruction& instruction) {
  return instruction.function->sources[instruction.statement].location;
}

/// The instruction's own line, and the calls through which it was inlined.
void announce(const Instruction& instruction, bool reached, const BackendOptions& options) {
  const Function& function = *instruction.function;
  for (uint32_t at = location_of(instruction); at != ptx::kNone; at = function.locations[at].inlined_at) {
    const ptx::Location& location = function.locations[at];
    const auto file = function.unit->files.find(location.file);
    // Line zero marks code that the compiler merged from several places.
    if (location.line == 0 || file == function.unit->files.end() ||
        function.library_files.contains(location.file))
      continue;
    options.on_line(file->second, location.line, reached);
  }
}

}  // namespace

void watch_lines(Kernel& kernel, const BackendOptions& options) {
  if (!options.on_line || std::exchange(kernel.lines_are_watched, true)) return;
  for (const Function& function : kernel.functions) {
    const Instruction* last_watched = nullptr;
    for (const Instruction& instruction : function.instructions) {
      if (last_watched == nullptr || location_of(*last_watched) != location_of(instruction))
        announce(instruction, false, options);
      instruction.watch |= WatchFirstRun;
      last_watched = &instruction;
    }
  }
}

void reach_lines(const Instruction& instruction, const BackendOptions& options) {
  instruction.watch &= ~WatchFirstRun;
  const std::vector<Instruction>& code = instruction.function->instructions;
  const Instruction* before = &instruction == code.data() ? nullptr : &instruction - 1;
  const bool is_known = before != nullptr && (before->watch & WatchFirstRun) == 0 &&
                        location_of(*before) == location_of(instruction);
  if (!is_known) announce(instruction, true, options);
}

}  // namespace warpfuzz::emulator
