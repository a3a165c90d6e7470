#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <optional>

#include "cases/exceptions.hpp"
#include "cases/shrinking/shrinker.hpp"
#include "cases/unchecked.hpp"
#include "device/control.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "harness/in_process/played.hpp"
#include "harness/in_process/watch.hpp"
#include "reports/causes.hpp"
#include "reports/output/text.hpp"
#include "reports/signature.hpp"
#include "support/strings.hpp"
#include "warpfuzz/in_process.hpp"

namespace warpfuzz {
namespace {

using namespace in_process;
using Body = std::function<void(Case&)>;

constexpr std::string_view kTooLarge =
    "it needs more memory or choices than a case may have, so it was not checked";

struct Run {
  Played played;
  Observed observed;
  uint64_t schedule = 0;
};

/// Without a `schedule`, the case draws one.
Run run_case(const Body& body, const Script& script, std::optional<uint64_t> schedule, uint64_t budget) {
  Run run;
  std::optional<Watch> watch;
  const auto watched = [&](Case& c) {
    run.schedule = schedule ? *schedule : c.recorder().draw_schedule();
    watch.emplace(CaseSettings{run.schedule, budget, true});
    body(c);
  };
  const auto on_finding = [&](Finding finding) { watch->add_from_property(std::move(finding)); };
  run.played = play(watched, script,
                    {.device = device_name(),
                     .describe = true,
                     .on_finding = on_finding,
                     .trace_element = device::add_last_store});
  run.observed = watch->finish();
  if (run.observed.over_memory_cap) run.played.status = CaseStatus::Skipped;
  return run;
}

/// Turns what a property threw into a finding, a refusal or a skip.
void judge_exception(Run& run) {
  Observed& observed = run.observed;
  if (!run.played.thrown || observed.device_failed || observed.over_memory_cap || !observed.refusal.empty())
    return;
  ExceptionOutcome outcome = outcome_of(run.played.thrown, run.played.thrown_at);
  if (outcome.skips_case) run.played.status = CaseStatus::Skipped;
  observed.refusal = outcome.refusal.value_or("");
  if (outcome.crash) device::resolve_host_frames(observed.findings.emplace_back(std::move(*outcome.crash)));
}

void count(const Run& run, CheckResult& checked) {
  checked.cases += run.played.status == CaseStatus::Ran ? 1 : 0;
  checked.rejected += run.played.status == CaseStatus::Rejected ? 1 : 0;
  checked.launches += run.observed.launches;
  checked.error = run.observed.refusal;
}

std::vector<Failure> failures_of(const Run& run) {
  std::vector<Failure> failures;
  FindingLog log;
  for (const Finding& finding : run.observed.findings) log.add(finding);
  for (ReportedFinding reported : log.findings()) {
    const Finding& finding = reported.finding;
    reported.input = run.played.notes;
    reported.device = device_name();
    reported.schedule = run.schedule;
    const SourceFrame* blamed = blamed_frame(finding);
    const SourceFrame place = blamed != nullptr && blamed->line != 0 ? *blamed : SourceFrame{};
    failures.push_back({std::string(name_of(finding.kind)), place.file, static_cast<int>(place.line),
                        finding_to_text(reported, log.sources(), false)});
  }
  return failures;
}

CheckResult result_of(const Run& run) {
  CheckResult checked = {.failures = failures_of(run)};
  count(run, checked);
  if (run.played.status == CaseStatus::Skipped) checked.error = kTooLarge;
  return checked;
}

class PropertyCheck {
 public:
  PropertyCheck(const Body& property, const CheckOptions& options) : property_(property), options_(options) {}

  CheckResult check() {
    CheckResult checked;
    Rng seeds(options_.seed);
    uint64_t attempt = 0;
    for (; checked.cases < options_.cases; ++attempt) {
      checked.error = why_give_up(attempt - checked.cases, options_.cases);
      if (!checked.passed()) return checked;
      Run fresh = run({.seed = attempt == 0 ? 0 : seeds.next() | 1});
      count(fresh, checked);
      if (!fresh.observed.findings.empty()) checked.failures = failures_of(shrink(std::move(fresh)));
      if (!checked.passed()) return checked;
    }
    checked.error =
        why_no_pass(attempt, checked.rejected, attempt - checked.cases - checked.rejected, checked.launches);
    return checked;
  }

 private:
  Run run(const Script& script) const {
    Run result = run_case(property_, script, std::nullopt, options_.instruction_budget);
    judge_exception(result);
    return result;
  }

  /// Keeps to the first finding, so that the case does not slide to another bug.
  Run shrink(Run best) const {
    SourceLines sources;
    const std::string wanted = identity_of(best.observed.findings.front(), sources);
    const auto deadline =
        std::chrono::steady_clock::now() + std::chrono::duration<double>(options_.shrink_seconds);
    Shrinker shrinker(best.played.choices);
    while (std::chrono::steady_clock::now() < deadline) {
      const std::optional<Script> candidate = shrinker.next();
      if (!candidate) break;
      Run tried = run(*candidate);
      const std::vector<Finding>& found = tried.observed.findings;
      if (!found.empty() && identity_of(found.front(), sources) == wanted &&
          shrinker.offer(tried.played.choices))
        best = std::move(tried);
    }
    return best;
  }

  const Body& property_;
  const CheckOptions& options_;
};

}  // namespace

std::string CheckResult::text() const {
  if (passed())
    return fmt::format("no findings in {} with {}", counted(cases, "case"), counted(launches, "kernel run"));
  std::vector<std::string> parts;
  parts.reserve(failures.size() + 1);
  for (const Failure& failure : failures) parts.push_back(failure.text);
  if (!error.empty()) parts.push_back(fmt::format("warpfuzz: {}\n", error));
  return join(parts, "\n");
}

struct LaunchScope::State {
  explicit State(const CheckOptions& options)
      : schedule(options.schedule), watch({options.schedule, options.instruction_budget}) {}

  uint64_t schedule;
  Watch watch;
};

LaunchScope::LaunchScope(const CheckOptions& options) : state_(std::make_unique<State>(options)) {}

LaunchScope::~LaunchScope() = default;

CheckResult LaunchScope::finish() {
  Run run = {.observed = state_->watch.finish(), .schedule = state_->schedule};
  if (run.observed.over_memory_cap) run.played.status = CaseStatus::Skipped;
  return result_of(run);
}

CheckResult check_launches(const Body& body, const CheckOptions& options) {
  const Run run = run_case(body, {}, options.schedule, options.instruction_budget);
  CheckResult checked = result_of(run);
  if (run.played.thrown && checked.passed()) std::rethrow_exception(run.played.thrown);
  return checked;
}

CheckResult check_property(const Body& property, const CheckOptions& options) {
  return PropertyCheck(property, options).check();
}

void use_device(std::string_view model, int gpus) {
  Watch::configure(device::device_model_named(model), gpus);
}

}  // namespace warpfuzz
