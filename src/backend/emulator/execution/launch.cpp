#include "backend/emulator/execution/launch.hpp"

#include <algorithm>
#include <cfenv>

#include "backend/emulator/execution/scheduler.hpp"
#include "backend/emulator/program/reached_lines.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr size_t kMaxSpareBlocks = 8;
constexpr uint64_t kGridWorkspaceBytes = 8;

/// Kernels compute with IEEE defaults, whatever rounding or flushing the host program has chosen.
class DefaultFloatEnvironment {
 public:
  DefaultFloatEnvironment() {
    fegetmode(&host_);
    fesetmode(FE_DFL_MODE);
  }
  ~DefaultFloatEnvironment() { fesetmode(&host_); }
  DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
  DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

 private:
  femode_t host_{};
};

uint64_t allocate_grid_workspace(GlobalMemory& memory) {
  GlobalMemory::Entry& entry = memory.allocate(kGridWorkspaceBytes, {.api = "a cooperative launch"});
  entry.contents->fill(entry.allocation.base, std::byte{0}, kGridWorkspaceBytes);
  return entry.allocation.base;
}

void set_launch_constants(Launch& launch) {
  Frame frame{.function = &launch.kernel.functions.front(), .lanes = kAllLanes};
  Warp warp{.launch = &launch};
  warp.bind(frame);
  for (const Draft& draft : frame.function->launch_constants) {
    Instruction in = draft.instruction;
    in.results = draft.results.data();
    in.result_count = draft.results.size();
    in.handler(warp, in, kAllLanes);
  }
}

}  // namespace

Launch::Launch(Machine& on, Kernel& code, const LaunchRequest& request)
    : machine(on),
      kernel(code),
      shape(request.shape),
      checks(request.checked ? on.options.checks : CheckSet::none()),
      parameter_bytes(request.parameters.data()),
      edges(on.options.coverage == nullptr ? nullptr : on.options.coverage->edges.data()),
      order(shape.grid.volume()),
      races(*this, request.wants_footprint),
      hangs(*this) {
  set_launch_constants(*this);
  watch_lines(kernel, machine.options);
  if (edges == nullptr) return;
  count_edge(kernel.entry_edge);
  for (const Instruction* comparison : kernel.comparisons) comparison->watch |= WatchComparison;
}

Block* Launch::find_resident(uint64_t ordinal) const {
  const auto found =
      std::ranges::lower_bound(resident, ordinal, {}, [](const auto& block) { return block->ordinal; });
  return found != resident.end() && (*found)->ordinal == ordinal ? found->get() : nullptr;
}

MemoryObject* Launch::parameter(uint64_t index) {
  if (index >= kernel.info.parameters.size()) return nullptr;
  const KernelParameter& layout = kernel.info.parameters[index];
  const auto [entry, added] =
      addressed_parameters.try_emplace(index, machine.memory.meter(), parameter_address(index), layout.size);
  if (added) entry->second.write(parameter_address(index), {parameter_bytes + layout.offset, layout.size});
  return &entry->second;
}

LaunchResult run_launch(Machine& machine, Kernel& kernel, const LaunchRequest& request) {
  const DefaultFloatEnvironment float_environment;
  Launch launch(machine, kernel, request);
  if (request.cooperative) launch.grid_workspace = allocate_grid_workspace(machine.memory);
  Scheduler scheduler(launch, request);
  LaunchResult result;
  try {
    scheduler.run();
  } catch (const LaunchFailure& failure) {
    result.status = failure.status;
  } catch (...) {
    machine.reporter.flush();
    throw;
  }
  machine.reporter.flush();
  result.warp_instructions = scheduler.executed();
  result.poison = launch.poison;
  if (request.cooperative) launch.freed.push_back(machine.memory.release(launch.grid_workspace, {}));
  if (request.wants_footprint) result.footprint = launch.races.take_footprint(request.masks_stores);
  std::ranges::move(launch.resident, std::back_inserter(machine.spare_blocks));
  if (machine.spare_blocks.size() > kMaxSpareBlocks) machine.spare_blocks.resize(kMaxSpareBlocks);
  return result;
}

}  // namespace warpfuzz::emulator
