#include "device/platform.hpp"

#include <algorithm>
#include <cstdio>

#include <fmt/core.h>
#include "backend/emulator/emulator.hpp"
#include "device/calling_thread.hpp"
#include "device/host_frames/script.hpp"
#include "device/memory/sub_allocations.hpp"
#include "device/memory/transfers.hpp"
#include "device/routine_memory.hpp"
#include "model/library_headers.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::device {
namespace {

constexpr size_t kMaxBufferedOutput = size_t{8} << 20;

Error error_for(LaunchStatus status) {
  switch (status) {
    case LaunchStatus::Completed:
    case LaunchStatus::Suspended:
    case LaunchStatus::Abandoned: return Error::Success;
    case LaunchStatus::IllegalAddress: return Error::IllegalAddress;
    case LaunchStatus::MisalignedAddress: return Error::MisalignedAddress;
    case LaunchStatus::Assert: return Error::Assert;
    case LaunchStatus::Trap: return Error::LaunchFailure;
    case LaunchStatus::Hang: return Error::LaunchTimeout;
  }
  return Error::Unknown;
}

/// A finding that lies wholly in a library's kernel, such as Thrust's, needs its launch to be of any use.
bool is_in_users_device_code(const Site& site) {
  const SourceFrame* frame = blamed_frame(site);
  if (!site.thread || frame == nullptr) return false;
  return frame->file.empty() ? !has_toolkit_namespace(frame->function) : !is_library_header(frame->file);
}

/// Without footprints, the core cannot tell which memory pending work uses.
CheckSet checks_within(const Capabilities& capabilities, CheckSet checks) {
  if (capabilities.sees_accesses) return checks;
  checks.set(FindingKind::StreamRace, false);
  checks.set(FindingKind::ManagedAccess, false);
  return checks;
}

bool may_set_flag(const Action& action) {
  const auto is_word = [](Extent extent) {
    return extent.width <= sizeof(uint64_t) && extent.height == 1 && extent.depth == 1;
  };
  const auto* copy = std::get_if<Copy>(&action);
  const auto* fill = std::get_if<Fill>(&action);
  return copy != nullptr ? is_word(copy->extent)
                         : fill != nullptr && fill->value != 0 && is_word(fill->extent);
}

Operation::Kind kind_of(const Action& action) {
  if (std::holds_alternative<Launch>(action)) return Operation::Kind::Kernel;
  if (std::holds_alternative<Copy>(action) || std::holds_alternative<Fill>(action))
    return Operation::Kind::Transfer;
  const auto* event = std::get_if<PoolEvent>(&action);
  return event != nullptr && !event->frees ? Operation::Kind::Allocation : Operation::Kind::Other;
}

}  // namespace

Platform::Platform(const Options& options)
    : options_(options),
      backend_(make_backend()),
      capabilities_(backend_->capabilities()),
      reporter_(checks_within(capabilities_, options.backend.checks), options.backend),
      memory_(*backend_, reporter_),
      checkers_(*backend_, reporter_, memory_, pending_, options.backend.report_same_value_stores) {
  for (int device = 0; device < devices(); ++device)
    access_.push_back(memory_of(device) | granted_to(device));
}

bool Platform::add_launch_site(Finding& finding) const {
  if (running_launch_ == nullptr) return false;
  const bool is_users = std::ranges::any_of(finding.sites, is_in_users_device_code);
  const ScriptCall* script = calling_thread().script_call;
  const bool is_scripts = script != nullptr && script->stack == running_launch_->stack;
  if (is_scripts && !script->arguments.empty()) finding.arguments = script->arguments;
  if (!is_users || is_scripts)
    finding.sites.push_back(running_launch_->site(std::string(is_users ? kLaunchedRole : kLaunchRole)));
  return !is_users;
}

std::unique_ptr<Backend> Platform::make_backend() {
  BackendOptions options = options_.backend;
  options.on_finding = [this](Finding finding) {
    // The emulator repeats what lies in a library's kernel for each launch.
    add_launch_site(finding) ? reporter_.report(std::move(finding)) : reporter_.deliver(std::move(finding));
  };
  options.accepts = [this](Finding finding) {
    add_launch_site(finding);
    return reporter_.accepts(std::move(finding));
  };
  options.add_launch_site = [this](Finding& finding) { add_launch_site(finding); };
  options.on_printf = [this](std::string_view text) {
    output_ += text;
    if (output_.size() > kMaxBufferedOutput) flush_output();
  };
  return options_.gpu ? gpu::make_gpu(std::move(options), *options_.gpu)
                      : emulator::make_emulator(std::move(options));
}

SharedOperation Platform::enqueue(const Work& work, StreamPosition position) {
  const Ticket ticket = pending_.advance(position.queue, position.clock);
  const auto* launch = std::get_if<Launch>(&work.action);
  return std::make_shared<Operation>(
      Operation{.kind = kind_of(work.action),
                .ticket = ticket,
                .clock = position.clock,
                .call = work.call,
                .stream = position.description,
                .device = launch != nullptr ? launch->device : position.device,
                .is_in_legacy_stream = position.is_legacy,
                .kernel = launch != nullptr ? std::optional(launch->kernel) : std::nullopt,
                .may_set_flag = may_set_flag(work.action),
                .overlapped = std::move(position.overlapped)});
}

Platform::Outcome Platform::execute(const Action& action, const SharedOperation& operation) {
  const Call& call = operation->call;
  // Memory is freed even after a fault, since a later case uses the same devices.
  if (const auto* event = std::get_if<PoolEvent>(&action)) allocate_or_free(*event, operation);
  if (has_failed()) return std::nullopt;
  if (const auto* kernel = std::get_if<Launch>(&action)) return launch(*kernel, operation);
  if (const auto* copy = std::get_if<Copy>(&action)) transfer(locate(memory_, *copy, call), operation, false);
  if (const auto* fill = std::get_if<Fill>(&action)) transfer(locate(memory_, *fill, call), operation, false);
  if (const auto* routine = std::get_if<Routine>(&action)) compute(*routine, operation);
  if (const auto* record = std::get_if<EventRecord>(&action))
    *record->time = submit(*operation, TimestampRequest()).time;
  return std::nullopt;
}

OperationResult Platform::submit(const Operation& operation, const Request& request) {
  return backend_->submit(operation.ticket, request,
                          needs_order() ? pending_.covered_by(operation.clock) : std::vector<Ticket>());
}

template <class CopyOrFill>
void Platform::transfer(const CopyOrFill& request, const SharedOperation& operation, bool host_waits) {
  ranges_.clear();
  if (checkers_.find_races()) add_ranges(request, ranges_);
  if (request.to.host != nullptr) checkers_.before_host_write(ranges_, operation->call);
  submit(*operation, request);
  move_to_pools(*backend_, ranges_);
  checkers_.on_transfer(operation, ranges_, host_waits);
  note_transfer(request, operation->call);
}

template <class CopyOrFill>
void Platform::transfer_and_wait(const CopyOrFill& request, const Work& work,
                                 const StreamPosition& position) {
  flush_output();
  if (!needs_order() && pending_.is_surely_covered_by(position.clock)) {
    // It can race with nothing before or after it, so no checker need hear of it.
    synchronize_all(&work.call);
    backend_->submit({}, request, {});
    return note_transfer(request, work.call);
  }
  transfer(request, enqueue(work, position), true);
  synchronize(position.clock, &work.call);
}

void Platform::transfer_and_wait(const Work& work, const StreamPosition& position) {
  if (const auto* copy = std::get_if<Copy>(&work.action))
    return transfer_and_wait(locate(memory_, *copy, work.call), work, position);
  transfer_and_wait(locate(memory_, std::get<Fill>(work.action), work.call), work, position);
}

void Platform::report_overlap(const CopyRequest& copy, const Call& call) {
  Finding finding = {
      .kind = FindingKind::OutOfBounds,
      .message =
          fmt::format("the source and the destination of {} overlap, so its result is undefined", call.api),
      .sites = {call.site(std::string(call.api))},
      .label = std::string(call.api)};
  if (!copy.to.is_pageable) add_origin_site(*backend_, copy.to.base, finding);
  const bool changes_nothing = copy.to.base == copy.from.base && copy.to.row_pitch == copy.from.row_pitch &&
                               copy.to.slice_pitch == copy.from.slice_pitch;
  changes_nothing ? reporter_.tolerate("copy-onto-itself", std::move(finding))
                  : reporter_.report(std::move(finding));
}

void Platform::note_transfer(const CopyRequest& copy, const Call& call) {
  if (overlaps_itself(copy)) report_overlap(copy, call);
  const bool is_download = copy.from.host == nullptr && copy.to.host != nullptr;
  if (is_download && tally().poison == Poison::Stored && has_unset_bytes(*backend_, copy.from, copy.extent))
    tally().poison = Poison::Escaped;
  const bool counts_unset = options_.counts_unset_downloads && tally().sampling.get().launches == 0;
  if (is_download && counts_unset && has_unset_bytes(*backend_, copy.from, copy.extent)) {
    const Allocation& source = *backend_->find(copy.from.base);
    Finding finding = {.kind = FindingKind::UninitializedRead,
                       .message = fmt::format("{} gives the host bytes of {} that nothing wrote", call.api,
                                              describe(source)),
                       .sites = {call.site(std::string(call.api))},
                       .label = std::string(call.api)};
    add_allocation_sites(source, finding);
    reporter_.tolerate(kUnsetDownloadTolerance, std::move(finding));
  }
  if (is_download && options_.on_download)
    options_.on_download(backend_->find(copy.from.base)->origin.name,
                         contents_of(*backend_, copy.from, copy.extent));
}

void Platform::compute(const Routine& routine, const SharedOperation& operation) {
  if (routine.is_librarys && options_.on_routine) options_.on_routine();
  if (options_.on_device_work) options_.on_device_work(true);
  const ScopeExit stop_working([this] {
    if (options_.on_device_work) options_.on_device_work(false);
  });
  RoutineMemory memory(*this, *operation);
  routine.compute(memory);
  checkers_.on_transfer(operation, memory.footprint(), false);
}

template <class Step>
auto Platform::run_kernel(const Operation& kernel, const Step& step) {
  if (options_.on_device_work) options_.on_device_work(true);
  // A GPU may tell of any kernel's fault during this one's launch.
  if (!capabilities_.runs_unattended) running_launch_ = &kernel.call;
  const ScopeExit stop_working([this] {
    running_launch_ = nullptr;
    if (options_.on_device_work) options_.on_device_work(false);
  });
  return step();
}

Platform::Outcome Platform::launch(const Launch& launch, const SharedOperation& operation) {
  ++tally().launches;
  last_kernel_ = launch.kernel;
  last_shape_ = launch.shape;
  if (reporter_.wants(FindingKind::Hang)) host_loops_.on_launch(launch, operation->call);
  const KernelInfo& info = backend_->kernel_info(launch.kernel);
  const LaunchRequest request = {.kernel = launch.kernel,
                                 .shape = launch.shape,
                                 .parameters = launch.parameters,
                                 .max_resident_blocks = launch.max_resident_blocks,
                                 .cooperative = launch.attributes.cooperative,
                                 .wants_footprint = checkers_.find_races(),
                                 .masks_stores = !checkers_.compare_stores_of(*operation),
                                 .checked = !options_.on_launch || options_.on_launch(info),
                                 .device = launch.device,
                                 .access = access_[launch.device],
                                 .cluster = launch.attributes.cluster,
                                 .is_dependent = !operation->overlapped.empty()};
  try {
    return run_kernel(*operation, [&] { return conclude(operation, submit(*operation, request)); });
  } catch (const LaunchRejected& rejected) {
    reporter_.reject(operation->call,
                     {.kind = FindingKind::InvalidLaunch,
                      .message = rejected.reason,
                      .kernel = info.name,
                      .launch = launch.shape},
                     static_cast<Error>(rejected.error));
  }
}

bool Platform::resume(const SharedOperation& kernel, Resume when, Outcome& outcome) {
  return run_kernel(*kernel, [&] {
    const std::optional<OperationResult> result = backend_->resume(kernel->ticket, when);
    if (result) outcome = conclude(kernel, *result);
    return result.has_value();
  });
}

void Platform::report_deadlock(std::span<const SharedOperation> kernels, std::string note) {
  std::vector<Ticket> tickets;
  for (const SharedOperation& kernel : kernels) tickets.push_back(kernel->ticket);
  run_kernel(*kernels.front(), [&] {
    return conclude(kernels.front(), backend_->report_deadlock(tickets, {.message = std::move(note)}));
  });
}

void Platform::lose_device(Error error) {
  tally().device_failed = true;
  fail(error);
  if (options_.on_device_lost) options_.on_device_lost();
  flush_output();
  synchronize_all(nullptr);
}

void Platform::check_host_loop() {
  std::optional<Finding> hang = host_loops_.on_call_begun();
  if (!hang) return;
  reporter_.report(std::move(*hang));
  lose_device(Error::LaunchTimeout);
}

Platform::Outcome Platform::conclude(const SharedOperation& kernel, const OperationResult& result) {
  tally().warp_instructions += result.warp_instructions;
  tally().sampling.add(result.sampling);
  if (options_.on_kernel_step) options_.on_kernel_step(result);
  if (result.poison > tally().poison) tally().poison = result.poison;
  if (result.status == LaunchStatus::Abandoned) {
    tally().abandoned_a_launch = true;
    tally().poison = Poison::Escaped;
  }
  kernel->is_suspended = result.status == LaunchStatus::Suspended;
  kernel->suspensions += kernel->is_suspended ? 1 : 0;
  if (const Error error = error_for(result.status); error != Error::Success) {
    lose_device(error);
    return std::nullopt;
  }
  checkers_.on_kernel_step(kernel, result);
  return kernel->is_suspended ? Outcome(result.suspension) : std::nullopt;
}

void Platform::allocate_or_free(const PoolEvent& event, const SharedOperation& operation) {
  const Call& call = operation->call;
  if (event.frees && !has_failed()) memory_.check_free(event.base, false, call);
  if (!memory_.can_free(event.base)) return;
  checkers_.on_pool_event(operation, event.base, event.size);
  if (event.of_graph == nullptr) {
    if (event.frees) release(event.base, call);
    return;
  }
  // Each launch of a graph finds its memory unset, even if it is freed only by being launched again.
  if (!backend_->find(event.base)->freed) backend_->discard(event.base, *call.stack);
  if (!event.frees) backend_->restore(event.base);
}

void Platform::complete(std::span<const Ticket> tickets, const Call* call) {
  if (call != nullptr) backend_->wait(tickets);
  checkers_.complete(tickets, call);
}

void Platform::release(DeviceAddress base, const Call& call) {
  checkers_.on_free(base);
  memory_.release(base, call);
}

void Platform::release_unordered(DeviceAddress base, const Call& call) {
  end_unordered(base, backend_->find(base)->size, call);
  release(base, call);
}

void Platform::end_unordered(DeviceAddress base, uint64_t size, const Call& call) {
  Clock clock;
  const SharedOperation operation =
      enqueue({.call = call}, {pending_.new_queue(), clock, "", memory_.device_of(base).value_or(0)});
  operation->kind = Operation::Kind::HostFree;
  checkers_.on_pool_event(operation, base, size);
  synchronize(clock, &call);
}

void Platform::flush_output() {
  if (output_.empty()) return;
  if (options_.backend.on_printf) {
    options_.backend.on_printf(output_);
  } else {
    std::fwrite(output_.data(), 1, output_.size(), stdout);
  }
  output_.clear();
}

void Platform::begin_case(const CaseSettings& settings) {
  flush_output();
  synchronize_all(nullptr);
  sticky_error_ = Error::Success;
  last_kernel_.reset();
  reporter_.begin_case();
  memory_.begin_case();
  checkers_.begin_case();
  host_loops_.begin_case(settings);
  backend_->begin_case(settings);
}

}  // namespace warpfuzz::device
