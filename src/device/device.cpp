#include "device/device.hpp"

#include <algorithm>
#include <cstdio>

#include "backend/emulator/emulator.hpp"
#include "device/gpu_work.hpp"
#include "device/memory/sub_allocations.hpp"
#include "model/library_headers.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::runtime {
namespace {

constexpr size_t kMaxBufferedOutput = size_t{8} << 20;
constexpr uint64_t kNanosecondsPerOperation = 2000;
constexpr uint64_t kNanosecondsPerWarpInstruction = 10;

cudaError_t error_for(LaunchStatus status) {
  switch (status) {
    case LaunchStatus::Completed:
    case LaunchStatus::Abandoned: return cudaSuccess;
    case LaunchStatus::IllegalAddress: return cudaErrorIllegalAddress;
    case LaunchStatus::MisalignedAddress: return cudaErrorMisalignedAddress;
    case LaunchStatus::Assert: return cudaErrorAssert;
    case LaunchStatus::Trap: return cudaErrorLaunchFailure;
    case LaunchStatus::Hang: return cudaErrorLaunchTimeout;
  }
  return cudaErrorUnknown;
}

bool host_waits(const Transfer& copy, Waiting waiting) {
  const auto on_host = [](const Location& end) {
    return end.space == Space::Pageable || end.space == Space::Pinned;
  };
  switch (waiting) {
    case Waiting::Never: return false;
    case Waiting::AsAsyncCall:
      return copy.to.space == Space::Pageable || (on_host(copy.to) && on_host(copy.from));
    case Waiting::AsSyncCall: return copy.to.space != Space::Device || copy.from.space != Space::Device;
  }
  return false;
}

/// A finding that lies wholly in a library's kernel, such as Thrust's, needs its launch to be of any use.
bool is_in_users_device_code(const Site& site) {
  const SourceFrame* frame = blamed_frame(site);
  return site.thread && frame != nullptr && !is_library_header(frame->file);
}

StreamRaces::Values values_for(Lane lane, bool waits) {
  return lane.is_legacy || waits ? StreamRaces::Values::Compare : StreamRaces::Values::Remember;
}

}  // namespace

Device::Device(const Options& options)
    : options_(options),
      reporter_(options.gpu ? checks_on_gpu(options.backend.checks) : options.backend.checks,
                options.backend),
      backend_(make_backend()),
      memory_(*backend_, gpu_, reporter_, gpu_ != nullptr ? gpu_->capacity() : model().global_bytes),
      races_(*backend_, reporter_, timelines_, options.backend.report_same_value_stores),
      host_watch_(*backend_, reporter_),
      managed_(*backend_, reporter_, timelines_,
               !model().concurrent_managed_access && reporter_.wants(FindingKind::ManagedAccess)) {}

bool Device::add_launch_site(Finding& finding) const {
  if (emulated_launch_ == nullptr || std::ranges::any_of(finding.sites, is_in_users_device_code))
    return false;
  finding.sites.push_back(emulated_launch_->site(std::string(kLaunchRole)));
  return true;
}

BackendOptions Device::backend_options() {
  BackendOptions options = options_.backend;
  options.on_finding = [this](Finding finding) {
    // The emulator repeats what lies in a library's kernel for each launch.
    add_launch_site(finding) ? reporter_.report(std::move(finding)) : reporter_.deliver(std::move(finding));
  };
  options.accepts = [this](Finding finding) {
    add_launch_site(finding);
    return reporter_.accepts(std::move(finding));
  };
  options.on_printf = [this](std::string_view text) {
    output_ += text;
    if (output_.size() > kMaxBufferedOutput) flush_output();
  };
  return options;
}

std::unique_ptr<Backend> Device::make_backend() {
  if (!options_.gpu) return emulator::make_emulator(backend_options());
  std::unique_ptr<gpu::Gpu> card = gpu::make_gpu(backend_options(), *options_.gpu);
  gpu_ = card.get();
  return card;
}

std::span<const int> Device::card_attributes() const {
  return gpu_ != nullptr ? gpu_->card().attributes() : std::span<const int>();
}

void Device::enter_queue(Lane lane) {
  gpu_->enter({lane.timeline, lane.clock.tick_of(lane.timeline)},
              points_of(timelines_.pending_in(lane.clock)));
}

gpu::Stamp Device::stamp(Lane lane) {
  timelines_.advance(lane.timeline, lane.clock);
  enter_queue(lane);
  return gpu_->stamp();
}

void Device::execute(const Copy& copy, const Call& call, Lane lane, Waiting waiting) {
  if (copy.extent.empty()) return;
  const Transfer ends = locate(memory_, copy, call);
  transfer(copy, ends, call, lane, host_waits(ends, waiting));
  const bool is_download = ends.from.space == Space::Device && ends.to.space != Space::Device;
  if (is_download && options_.counts_unset_downloads && reporter_.wants(FindingKind::UninitializedRead) &&
      has_unset_bytes(*backend_, copy.from, copy.extent))
    reporter_.tolerate("unset-bytes-copied-out", FindingKind::UninitializedRead, call);
  if (!is_download || (!options_.on_download && tally().poison != Poison::Stored)) return;
  const Allocation& source = *backend_->find(copy.from.base);
  if (tally().poison == Poison::Stored && backend_->first_unset(source.base, source.size))
    tally().poison = Poison::Escaped;
  if (options_.on_download)
    options_.on_download(source.origin.name, contents_of(*backend_, copy.from, copy.extent));
}

void Device::execute(const Fill& fill, const Call& call, Lane lane, Waiting waiting) {
  if (fill.extent.empty()) return;
  const Transfer ends = locate(memory_, fill, call);
  transfer(fill, ends, call, lane, waiting == Waiting::AsSyncCall && ends.to.space != Space::Device);
}

template <class CopyOrFill>
void Device::transfer(const CopyOrFill& action, const Transfer& ends, const Call& call, Lane lane,
                      bool waits) {
  if (waits && gpu_ == nullptr && timelines_.surely_covers_pending(lane.clock)) {
    // It can race with nothing before or after it, so no checker need hear of it.
    nanoseconds_ += kNanosecondsPerOperation;
    flush_output();
    synchronize_all(&call);
    return perform(*backend_, action, ends);
  }
  ranges_.clear();
  if (finds_stream_races()) add_ranges(action, ends, ranges_);
  for (const TouchedRange& range : ranges_) {
    if (ends.to.host != nullptr && is_write(range.kind)) host_watch_.settle(range.begin, range.end, call);
  }
  if (gpu_ == nullptr) perform(*backend_, action, ends);
  move_to_pools(*backend_, ranges_);
  observe(start(call, lane), lane, ranges_, waits);
  if (gpu_ != nullptr) {
    enter_queue(lane);
    start_transfer(*gpu_, action, ends);
  }
  if (!waits) return;
  flush_output();
  synchronize(lane.clock, &call);
}

void Device::execute(const Launch& launch, const Call& call, Lane lane) {
  const SharedOperation operation = start(call, lane, launch.kernel);
  ++tally().launches;
  last_kernel_ = launch.kernel;
  last_shape_ = launch.shape;
  const bool checked = !options_.on_launch || options_.on_launch(backend_->kernel_info(launch.kernel));
  if (options_.on_device_work) options_.on_device_work(true);
  if (gpu_ == nullptr) emulated_launch_ = &call;
  const ScopeExit stop_working([this] {
    emulated_launch_ = nullptr;
    if (options_.on_device_work) options_.on_device_work(false);
  });
  if (gpu_ != nullptr) enter_queue(lane);
  const LaunchResult result = run_kernel(launch, call, lane, checked);
  tally().warp_instructions += result.warp_instructions;
  nanoseconds_ += result.warp_instructions * kNanosecondsPerWarpInstruction;
  if (result.poison > tally().poison) tally().poison = result.poison;
  if (result.status == LaunchStatus::Abandoned) {
    tally().abandoned_a_launch = true;
    tally().poison = Poison::Escaped;
  } else if (result.status != LaunchStatus::Completed) {
    lose(error_for(result.status));
    flush_output();
    synchronize_all(nullptr);
    return;
  }
  observe(operation, lane, result.footprint, false);
  managed_.launched(operation);
}

void Device::lose(cudaError_t error) {
  tally().device_failed = true;
  fail(error);
  if (options_.on_device_lost) options_.on_device_lost();
}

LaunchResult Device::run_kernel(const Launch& launch, const Call& call, Lane lane, bool checked) {
  try {
    return backend_->launch({.kernel = launch.kernel,
                             .shape = launch.shape,
                             .parameters = launch.parameters,
                             .max_resident_blocks = launch.max_resident_blocks,
                             .cooperative = launch.cooperative,
                             .wants_footprint = finds_stream_races(),
                             .masks_stores = !races_.hashes(lane.clock, values_for(lane, false)),
                             .checked = checked});
  } catch (const gpu::LaunchRejected& rejected) {
    reporter_.reject(call,
                     {.kind = FindingKind::InvalidLaunch,
                      .message = rejected.reason,
                      .kernel = backend_->kernel_info(launch.kernel).name,
                      .launch = launch.shape},
                     static_cast<cudaError_t>(rejected.error));
  }
}

void Device::execute(const PoolEvent& event, const Call& call, Lane lane) {
  if (event.size == 0 || !finds_stream_races()) return;
  const TouchedRange whole = {.begin = event.base, .end = event.base + event.size, .kind = AccessKind::Write};
  races_.record(start(call, lane), lane.clock, {&whole, 1}, StreamRaces::Values::Ignore);
}

SharedOperation Device::start(const Call& call, Lane lane, std::optional<KernelId> kernel) {
  nanoseconds_ += kNanosecondsPerOperation;
  return std::make_shared<const Operation>(
      Operation{timelines_.advance(lane.timeline, lane.clock), call, lane.description, kernel});
}

void Device::observe(const SharedOperation& operation, Lane lane, std::span<const TouchedRange> ranges,
                     bool waits) {
  if (!finds_stream_races()) return;
  races_.record(operation, lane.clock, ranges, values_for(lane, waits));
  if (memory_.host_blocks().empty()) return;
  bool signals_host = false;
  for (const TouchedRange& range : ranges) {
    if (!is_write(range.kind) || memory_.host_block(range.begin) == nullptr) continue;
    host_watch_.forget(range.begin, range.end);
    signals_host |= is_atomic(range.kind);
  }
  // The host may poll a flag that the kernel stores, and so learn of its progress without any CUDA call.
  if (signals_host) {
    host_watch_.release(timelines_.pending_in(lane.clock), &operation->call);
  } else if (!waits) {
    watch_host_memory(operation, ranges);
  }
}

void Device::watch_host_memory(const SharedOperation& operation, std::span<const TouchedRange> ranges) {
  for (const TouchedRange& range : ranges) {
    HostBlock* block = memory_.host_block(range.begin);
    if (block == nullptr || block->is_freed() || is_atomic(range.kind)) continue;
    const DeviceAddress end = std::min(range.end, block->base() + block->size());
    if (range.begin < end)
      host_watch_.watch(*block, range.begin, end, {operation, range.kind, range.site},
                        !managed_.governs(*block));
  }
}

void Device::complete(std::span<const Moment> moments, const Call* call) {
  if (gpu_ != nullptr && call != nullptr) gpu_->wait(points_of(moments));
  host_watch_.release(moments, call);
  timelines_.complete(moments);
  managed_.synchronized();
  if (timelines_.is_idle()) races_.clear();
}

void Device::release(DeviceAddress base, const Call& call) {
  if (finds_stream_races() && !timelines_.is_idle() && memory_.can_free(base))
    races_.forget(base, base + backend_->find(base)->size);
  managed_.remove(base);
  memory_.release(base, call);
}

void Device::release_all(const Call& call) {
  for (const DeviceAddress base : memory_.reset()) release(base, call);
}

void Device::flush_output() {
  if (output_.empty()) return;
  if (options_.backend.on_printf) {
    options_.backend.on_printf(output_);
  } else {
    std::fwrite(output_.data(), 1, output_.size(), stdout);
  }
  output_.clear();
}

FaultVerdict Device::judge(const HostFault& fault) {
  HostBlock* block = memory_.host_block(fault.address);
  if (block == nullptr || block->is_borrowed()) return FaultVerdict::Foreign;
  if (!block->is_freed())
    return managed_.governs(*block) ? managed_.judge(*block, fault) : host_watch_.judge(*block, fault);
  if (fault.stack.empty()) return FaultVerdict::Finding;
  memory_.report_use_after_free(*block, fault);
  return FaultVerdict::Opened;
}

void Device::close_after_step(DeviceAddress address) {
  const HostBlock* block = memory_.host_block(address);
  if (block != nullptr && block->is_guarded(address)) block->set_open(address, address + 1, false);
}

void Device::begin_case(const CaseSettings& settings) {
  flush_output();
  synchronize_all(nullptr);
  sticky_error_ = cudaSuccess;
  last_kernel_.reset();
  reporter_.begin_case();
  memory_.begin_case();
  host_watch_.begin_case();
  backend_->begin_case(settings);
}

}  // namespace warpfuzz::runtime
