#include "backend/emulator/execution/running_launch.hpp"
#include "backend/emulator/checks/hooks.hpp"

#include <algorithm>
#include <cfenv>
#include "backend/emulator/execution/left_out_blocks.hpp"
#include "model/probe.hpp"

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
  entry.contents->zero(entry.allocation.base, kGridWorkspaceBytes);
  return entry.allocation.base;
}

}  // namespace

RunningLaunch::RunningLaunch(Machine& machine, const Kernel& kernel, const LaunchRequest& request)
    : memory_user_(machine.memory),
      launch_(machine, kernel, request),
      scheduler_(launch_, request),
      wants_footprint_(request.wants_footprint),
      masks_stores_(request.masks_stores) {
  if (request.cooperative) launch_.grid_workspace = allocate_grid_workspace(machine.memory);
}

RunningLaunch::~RunningLaunch() {
  Machine& machine = launch_.machine;
  if (launch_.grid_workspace != 0) machine.memory.release(launch_.grid_workspace, {});
  for (std::unique_ptr<Block>& block : launch_.resident) {
    if (machine.spare_blocks.size() < kMaxSpareBlocks) machine.spare_blocks.push_back(std::move(block));
  }
  if (machine.spare_blocks.size() > kMaxSpareBlocks) machine.spare_blocks.resize(kMaxSpareBlocks);
}

/// `step` returns whether the kernel has ended.
template <class Step>
OperationResult RunningLaunch::take_step(const Step& step) {
  const DefaultFloatEnvironment float_environment;
  const uint64_t executed_before = scheduler_.executed();
  if (launch_.edges != nullptr) {
    for (const Instruction* comparison : launch_.kernel.comparisons) comparison->watch |= WatchComparison;
  }
  launch_.machine.memory.trust_managed_memory();
  hooks::on_resumed(launch_);
  OperationResult result;
  bool was_stopped = false;
  try {
    if (!step()) result.status = LaunchStatus::Suspended;
  } catch (const LaunchFailure& failure) {
    result.status = failure.status;
  } catch (const LaunchStopped&) {
    was_stopped = true;
  } catch (...) {
    hooks::flush_findings(launch_);
    throw;
  }
  hooks::flush_findings(launch_);
  const uint64_t blocks_left_out = launch_.shape.grid.volume() - scheduler_.finished_blocks();
  if (result.status == LaunchStatus::Completed && blocks_left_out != 0) {
    poison_what_was_left_out(launch_, !was_stopped);
    result.sampling = {1, scheduler_.finished_blocks(), blocks_left_out};
  }
  result.warp_instructions = scheduler_.executed() - executed_before;
  if (Probe* probe = launch_.machine.probe()) {
    probe->size(launch_.kernel.entry_edge, launch_.shape.grid.volume());
    probe->size(~launch_.kernel.entry_edge, scheduler_.longest_warp());
  }
  result.poison = launch_.poison;
  result.signals_host = launch_.signals_host;
  result.sets_host_flag = launch_.sets_host_flag;
  result.has_set_flag = launch_.has_set_flag;
  result.starts_dependents = launch_.starts_dependents;
  result.waits_before_dependents = launch_.waits_before_dependents;
  if (wants_footprint_) result.early_footprint = hooks::early_footprint(launch_);
  if (result.status == LaunchStatus::Suspended) {
    if (!std::exchange(was_suspended_, true) && wants_footprint_)
      result.footprint = hooks::footprint(launch_, false);
    hooks::on_suspended(launch_);
    result.suspension = suspension();
    return result;
  }
  if (wants_footprint_) result.footprint = hooks::footprint(launch_, masks_stores_);
  for (auto& [address, bytes] : launch_.host_pages) result.host_pages.push_back({address, std::move(bytes)});
  return result;
}

OperationResult RunningLaunch::run() {
  return take_step([this] { return scheduler_.run(); });
}

std::optional<OperationResult> RunningLaunch::resume(Resume when) {
  if (launch_.polled_words.have_changed()) {
    scheduler_.wake();
  } else if (when == Resume::IfWoken || scheduler_.is_stuck()) {
    return std::nullopt;
  }
  return run();
}

OperationResult RunningLaunch::report_deadlock(std::span<const Launch* const> others,
                                               const Finding& context) {
  return take_step([&]() -> bool { hooks::on_endless_loop(launch_, others, context); });
}

Suspension RunningLaunch::suspension() const {
  const DeviceModel& model = launch_.machine.options.model;
  const uint64_t blocks = launch_.resident.size();
  const uint64_t threads = blocks * round_up(launch_.shape.block.volume(), kWarpSize);
  return {.is_stuck = scheduler_.is_stuck(),
          .awaits_host = launch_.polled_words.are_in_host_memory(),
          .fills_device = blocks >= uint64_t{model.multiprocessors} * model.max_blocks_per_multiprocessor ||
                          threads >= uint64_t{model.multiprocessors} * model.max_threads_per_multiprocessor};
}

}  // namespace warpfuzz::emulator
