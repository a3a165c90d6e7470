#include "harness/in_process/watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cuda/loader/linkage.hpp"
#include "device/calling_thread.hpp"
#include "device/control.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "reports/output/text.hpp"
#include "support/errors.hpp"

namespace warpfuzz::in_process {
namespace {

/// The runtime's lock guards this state, since findings come under that lock. It is never destroyed, since
/// static destructors make CUDA calls.
struct Process {
  std::vector<Watch*> watches;  ///< The innermost watch is the last.
  std::string_view device;
  bool has_unwatched_finding = false;
};

Process& process() {
  static auto* const instance = new Process;
  return *instance;
}

void print_unwatched(const Finding& finding) {
  process().has_unwatched_finding = true;
  SourceLines sources;
  fmt::print(stderr, "warpfuzz, outside any check: {}",
             finding_to_text({.finding = finding}, sources, false));
}

[[noreturn]] void exit_refused(const std::string& message) {
  fmt::print(stderr, "warpfuzz: {}\n", message);
  std::fflush(nullptr);
  std::_Exit(2);
}

/// No test has failed for a finding outside any check, so the program must.
void fail_for_unwatched_findings(int status, void* /*argument*/) {
  if (status != 0) return;
  // A kernel may still be waiting, and pending work may yet prove to have raced.
  device::end_case();
  if (!process().has_unwatched_finding) return;
  std::fputs("warpfuzz: the exit status is 1, since there were findings outside any check\n", stderr);
  std::fflush(nullptr);
  std::_Exit(1);
}

/// This runs before the program's own static objects, which may allocate, and whose destructors may launch
/// kernels.
[[gnu::constructor(101)]] void configure_default() {
  Watch::configure(device::device_models().front());
  on_exit(fail_for_unwatched_findings, nullptr);
}

}  // namespace

std::string_view device_name() { return process().device; }

void Watch::configure(const DeviceModel& model, int gpus) {
  if (gpus < 1 || gpus > kMaxDevices)
    throw Refusal(fmt::format("use_device takes 1 to {} devices, and not {}", kMaxDevices, gpus));
  const auto on_memory_cap = [] {
    if (process().watches.empty())
      exit_refused("CUDA calls outside any check need more memory than the cap allows");
  };
  device::configure({.backend = {.model = model, .devices = gpus, .on_finding = add_to_innermost},
                     .on_refusal = refuse_innermost,
                     .on_memory_cap = on_memory_cap});
  process().device = model.name;
}

void Watch::add_to_innermost(Finding finding) {
  if (process().watches.empty()) return print_unwatched(finding);
  process().watches.back()->observed_.findings.push_back(std::move(finding));
}

void Watch::refuse_innermost(const std::string& message) {
  if (process().watches.empty()) exit_refused(message);
  process().watches.back()->observed_.refusal = message;
}

Watch::Watch(const CaseSettings& settings) : settings_(settings) {
  try {
    require_own_runtime();
  } catch (const Refusal& refusal) {
    observed_.refusal = refusal.what();
  }
  if (!process().watches.empty()) process().watches.back()->end_case();
  device::begin_case(settings);
  const std::lock_guard lock(device::core_mutex());
  process().watches.push_back(this);
}

Watch::~Watch() {
  if (std::ranges::count(process().watches, this) == 0) return;
  finish();
  const std::lock_guard lock(device::core_mutex());
  for (Finding& finding : observed_.findings) add_to_innermost(std::move(finding));
  if (!observed_.refusal.empty()) refuse_innermost(observed_.refusal);
}

void Watch::add_from_property(Finding finding) {
  const std::lock_guard lock(device::core_mutex());
  if (device::case_summary().explains_host_failures() || !observed_.refusal.empty()) return;
  device::resolve_host_frames(finding);
  if (!finding.host_side && finding.kernel.empty()) {
    finding.kernel = device::last_kernel();
    finding.launch = device::last_launch_shape();
  }
  observed_.findings.push_back(std::move(finding));
}

void Watch::end_case() {
  const device::CaseSummary summary = device::end_case();
  observed_.launches += summary.launches;
  observed_.device_failed |= summary.device_failed;
  observed_.over_memory_cap |= summary.over_memory_cap;
}

const Observed& Watch::finish() {
  std::vector<Watch*>& watches = process().watches;
  if (std::ranges::find(watches, this) == watches.end()) return observed_;
  end_case();
  {
    const std::lock_guard lock(device::core_mutex());
    std::erase(watches, this);
  }
  device::begin_case(watches.empty() ? CaseSettings{} : watches.back()->settings_);
  return observed_;
}

}  // namespace warpfuzz::in_process
