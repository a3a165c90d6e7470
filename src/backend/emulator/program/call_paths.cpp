#include "backend/emulator/program/call_paths.hpp"

#include <algorithm>

namespace warpfuzz::emulator {
namespace {

/// Every bit that a site's number takes is lost to the race detector's clock. Shallow paths are served first.
constexpr size_t kMaxSites = size_t{1} << 14;
constexpr size_t kMaxPaths = size_t{1} << 13;

/// A recursive call returns to the path that its function has already, so that its depth does not matter.
const CallPath* path_through(Kernel& kernel, const CallPath& caller, const CallSite& site) {
  for (const CallPath* outer = &caller; outer != nullptr; outer = outer->caller) {
    if (outer->function == site.callee) return outer;
  }
  std::vector<MemorySite>& sites = kernel.memory_sites;
  const Function* callee = site.callee;
  if (callee == nullptr || kernel.call_paths.size() == kMaxPaths ||
      sites.size() + callee->site_count > kMaxSites)
    return nullptr;
  const std::vector<Instruction>& code = caller.function->instructions;
  const auto call = std::ranges::find(code, site.statement, &Instruction::statement);
  if (call == code.end()) return nullptr;
  const CallPath& path = kernel.call_paths.emplace_back(
      CallPath{callee, &caller, &*call, static_cast<uint32_t>(sites.size()) - callee->first_site});
  for (uint32_t index = 0; index < callee->site_count; ++index)
    sites.push_back({sites[callee->first_site + index].instruction, &path});
  return &path;
}

}  // namespace

void trace_call_paths(Kernel& kernel) {
  kernel.call_paths.push_back({.function = &kernel.functions.front()});
  // Tracing a path adds more, so this cannot be a range loop.
  for (size_t traced = 0; traced != kernel.call_paths.size();) {
    CallPath& path = kernel.call_paths[traced++];
    for (const CallSite& site : path.function->calls)
      path.callees.push_back(path_through(kernel, path, site));
  }
}

}  // namespace warpfuzz::emulator
