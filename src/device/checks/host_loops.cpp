#include "device/checks/host_loops.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "model/function_names.hpp"
#include "support/random.hpp"
#include "support/strings.hpp"

namespace warpfuzz::device {
namespace {

constexpr size_t kMaxLaunchesOfALoop = 16;
constexpr uint32_t kMaxTracedCalls = 256;
/// With the default budgets, a million launches may repeat.
constexpr uint64_t kInstructionsPerRepeat = 20'000;
constexpr uint64_t kLeastRepeatsOfABudget = 1'000'000;

}  // namespace

void HostLoops::begin_case(const CaseSettings& settings) {
  if (std::exchange(is_tracing_, false)) finish_host_trace();
  budget_ = std::max(settings.instruction_budget / kInstructionsPerRepeat, kLeastRepeatsOfABudget);
  launches_.clear();
  repeats_ = 0;
}

void HostLoops::on_launch(const Launch& launch, const Call& call) {
  // A structure's padding holds anything.
  uint64_t hash = static_cast<uint64_t>(launch.kernel) + scramble(launch.shape.grid.volume());
  for (const KernelParameter& parameter : backend_.kernel_info(launch.kernel).parameters) {
    if (parameter.form != KernelParameter::Form::Structure)
      hash = hash_with(hash, &launch.parameters[parameter.offset], parameter.size);
  }
  if (std::ranges::count(launches_, hash) == 0) {
    if (launches_.size() == kMaxLaunchesOfALoop) launches_.clear();
    launches_.push_back(hash);
    repeats_ = 0;
    return;
  }
  if (++repeats_ != kLeastRepeats) return;
  kernel_ = launch.kernel;
  shape_ = launch.shape;
  call_ = call;
  suspicious_since_ = std::chrono::steady_clock::now();
  next_proof_after_ = std::chrono::seconds(1);
  proof_.reset();
  state_at_budget_.reset();
}

bool HostLoops::completes_proof(const HostTrace& trace) {
  Proof& proof = *proof_;
  proof.lap = scramble(proof.lap + trace.memory_change + trace.outermost.stack_pointer);
  if (trace.outermost.stack_pointer > proof.anchor.stack_pointer) {
    proof = {.calls = proof.calls, .anchor = trace.outermost};
    return false;
  }
  if (trace.outermost != proof.anchor) return false;
  const uint64_t changes = std::exchange(proof.lap, 0);
  if (!std::exchange(proof.has_recurred, true)) return false;
  const std::optional<uint64_t> devices = backend_.hash_state();
  const uint64_t lap = changes + devices.value_or(0);
  const std::optional<uint64_t> last_lap = std::exchange(proof.last_lap, lap);
  if (last_lap || !devices) proof_.reset();
  return devices && last_lap == lap;
}

/// The devices must come round to one state within a few launches, at each multiple of the budget.
bool HostLoops::has_spent_budget() {
  if (repeats_ < budget_ || repeats_ % budget_ > kLeastRepeats ||
      std::exchange(last_hashed_repeat_, repeats_) == repeats_)
    return false;
  const std::optional<uint64_t> state = backend_.hash_state();
  if (repeats_ % budget_ != 0) return state && state == state_at_budget_;
  state_at_budget_ = state;
  return false;
}

Finding HostLoops::hang(bool is_proven) {
  const KernelInfo& kernel = backend_.kernel_info(kernel_);
  const std::string title = kernel_title(kernel.name);
  const uint64_t repeats = std::exchange(repeats_, 0);
  return {.kind = FindingKind::Hang,
          .message =
              is_proven
                  ? fmt::format(
                        "the host launches {} for ever: its own state repeats, and so does all device memory",
                        title)
                  : fmt::format("the host has repeated {} launches, of {} among them, on unchanged memory",
                                with_commas(repeats), title),
          .kernel = kernel.name,
          .launch = shape_,
          .sites = {call_.site("launch in a loop"), {.role = "kernel", .stack = {kernel.location}}},
          .host_side = true,
          .unproven = !is_proven};
}

std::optional<Finding> HostLoops::on_call_begun() {
  const std::optional<HostTrace> trace =
      std::exchange(is_tracing_, false) ? finish_host_trace() : std::nullopt;
  if (proof_ && (!trace || ++proof_->calls > kMaxTracedCalls)) proof_.reset();
  if (proof_ && completes_proof(*trace)) return hang(true);
  return has_spent_budget() ? std::optional(hang(false)) : std::nullopt;
}

void HostLoops::on_call_ended() {
  if (!proof_ && std::chrono::steady_clock::now() - suspicious_since_ >= next_proof_after_) {
    next_proof_after_ *= 2;
    if (backend_.capabilities().sees_accesses) proof_.emplace();
  }
  if (!proof_) return;
  // Nothing of the core's may change once the trace has begun.
  is_tracing_ = true;
  if (!start_host_trace(proof_->has_recurred)) is_tracing_ = false;
}

}  // namespace warpfuzz::device
