#include "harness/workers/runner.hpp"

#include <algorithm>

namespace warpfuzz {
namespace {

constexpr uint64_t kRetryFactor = 10;
constexpr double kHastyTimeout = 0.5;

}  // namespace

bool exhausted_budget(const Outcome& outcome) {
  return std::ranges::any_of(outcome.findings, &Finding::unproven);
}

Runner::Runner(const SessionSettings& settings, const Property& target, std::function<void()> on_tick)
    : settings_(settings), target_(target), on_tick_(std::move(on_tick)) {}

Outcome Runner::run(const Script& script, const std::string& device, const RunOptions& options) {
  Outcome outcome = run_once(script, device, options);
  if (options.hasty || options.request.mutant != 0 || !exhausted_budget(outcome)) return outcome;
  RunOptions again = options;
  again.request.budget_factor = kRetryFactor;
  return run_once(script, device, again);
}

Outcome Runner::retry_with_larger_budget(const Choices& choices, const std::string& device,
                                         double slow_seconds) {
  return run_once({.choices = choices}, device,
                  {.request = {.budget_factor = kRetryFactor}, .slow_seconds = slow_seconds});
}

Outcome Runner::run_once(const Script& script, const std::string& device, const RunOptions& options) {
  if (options.fresh_worker || !has_worker_for(device)) {
    worker_.reset();
    worker_ = std::make_unique<Worker>(settings_.program, target_.name, device, settings_.execution);
    device_ = device;
    cases_in_worker_ = 0;
  }
  ++cases_in_worker_;
  const double timeout =
      options.hasty ? std::min(settings_.timeout_seconds, kHastyTimeout) : settings_.timeout_seconds;
  const auto accepts = [this](const Finding& finding) { return settings_.accepts(finding, target_.name); };
  Outcome outcome = worker_->run(script, options.request,
                                 {timeout, on_tick_, options.echo_output, accepts, options.slow_seconds});
  lines_.merge(outcome.new_lines);
  return outcome;
}

CaseFile Runner::case_of(const Outcome& outcome, const std::string& device) const {
  return {.target = target_.name,
          .device = device,
          .digest = outcome.digest,
          .comments = outcome.notes,
          .choices = outcome.choices};
}

}  // namespace warpfuzz
