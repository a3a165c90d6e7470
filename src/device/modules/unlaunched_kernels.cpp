#include "device/modules/unlaunched_kernels.hpp"

#include <algorithm>
#include <set>

#include "model/library_headers.hpp"
#include "ptx/fat_binary.hpp"
#include "ptx/parser.hpp"
#include "support/errors.hpp"

namespace warpfuzz::device {
namespace {

std::string file_of(const ptx::Module& unit, const ptx::Location& location) {
  const auto found = unit.files.find(location.file);
  return found == unit.files.end() ? "" : found->second;
}

/// It is the same as the emulator's `KernelInfo` says.
KernelSource source_of(const ptx::Module& unit, const ptx::Function& kernel, const ptx::Body& body) {
  KernelSource source = {.name = demangle(std::string(kernel.name))};
  uint32_t at = body.statements.empty() ? ptx::kNone : body.statements.front().location;
  for (; at != ptx::kNone; at = body.locations[at].inlined_at) {
    source.file = file_of(unit, body.locations[at]);
    source.line = body.locations[at].line;
  }
  return source;
}

/// Adds the lines of `body`, and returns the symbols that it calls.
std::vector<std::string_view> add_lines(const ptx::Module& unit, const ptx::Body& body,
                                        LineCoverage& coverage) {
  std::set<uint32_t> locations;
  std::vector<std::string_view> callees;
  for (const ptx::Statement& statement : body.statements) {
    // The emulator counts no line for reading parameters.
    uint32_t at = statement.mnemonic.starts_with("ld.param") ? ptx::kNone : statement.location;
    while (at != ptx::kNone && locations.insert(at).second) at = body.locations[at].inlined_at;
    if (!statement.mnemonic.starts_with("call")) continue;
    for (const ptx::Operand& operand : statement.operands) callees.push_back(operand.name);
  }
  for (const uint32_t at : locations) {
    const std::string file = file_of(unit, body.locations[at]);
    if (body.locations[at].line != 0 && !file.empty() && !is_library_header(file))
      coverage.add(file, body.locations[at].line, false);
  }
  return callees;
}

void add_lines_with_callees(const ptx::Module& unit, const ptx::Body& body, std::set<std::string_view>& added,
                            LineCoverage& coverage) {
  for (std::vector<std::string_view> pending = add_lines(unit, body, coverage); !pending.empty();) {
    const auto callee = std::ranges::find(unit.functions, pending.back(), &ptx::Function::name);
    pending.pop_back();
    if (callee != unit.functions.end() && added.insert(callee->name).second)
      std::ranges::copy(add_lines(unit, ptx::parse_body(*callee), coverage), std::back_inserter(pending));
  }
}

bool has_launched_twin(const KernelSource& source, const LineCoverage& launched) {
  return source.line != 0 && std::ranges::any_of(launched.kernels(), [&](const auto& other) {
           return other.second && other.first.line == source.line && other.first.file == source.file;
         });
}

/// Another instance of a launched template is named but adds no lines. If nothing of its binary is in use, it
/// is only a second build of the same source, and is left out.
void add_unit(const ptx::Module& unit, bool is_used, const LineCoverage& launched, LineCoverage& coverage) {
  std::set<std::string_view> added;
  for (const ptx::Function& kernel : unit.functions) {
    if (!kernel.is_kernel || has_toolkit_namespace(demangle(std::string(kernel.name)))) continue;
    const ptx::Body body = ptx::parse_body(kernel);
    const KernelSource source = source_of(unit, kernel, body);
    if (launched.kernels().contains(source) || is_library_header(source.file)) continue;
    const bool has_twin = has_launched_twin(source, launched);
    if (is_used || !has_twin) coverage.add(source, false);
    if (!has_twin) add_lines_with_callees(unit, body, added, coverage);
  }
}

}  // namespace

LineCoverage unlaunched_kernels(const FatBinary& binary, int architecture, const LineCoverage& launched) {
  LineCoverage coverage;
  if (binary.kernels.empty()) return coverage;
  const bool is_used = is_in_use(binary, launched);
  try {
    for (std::string& text : ptx::extract_registered_ptx(binary.wrapper, architecture))
      add_unit(ptx::parse_module(std::move(text)), is_used, launched, coverage);
  } catch (const Refusal&) {
    // Kernels without readable PTX were not launched either, and their symbols still name them.
    for (const char* symbol : binary.kernels) {
      if (const std::string name = demangle(symbol); !has_toolkit_namespace(name) && !is_used)
        coverage.add({.name = name}, false);
    }
  }
  return coverage;
}

bool is_in_use(const FatBinary& binary, const LineCoverage& launched) {
  std::set<std::string_view> names;
  for (const auto& [kernel, was_launched] : launched.kernels()) {
    if (was_launched && !has_toolkit_namespace(kernel.name)) names.insert(kernel.name);
  }
  return std::ranges::any_of(binary.kernels,
                             [&](const char* symbol) { return names.contains(demangle(symbol)); });
}

}  // namespace warpfuzz::device
