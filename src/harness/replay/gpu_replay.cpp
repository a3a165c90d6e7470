#include "harness/replay/gpu_replay.hpp"

#include <fmt/core.h>

#include "harness/workers/gpu_rules.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::string milliseconds(double seconds) { return fmt::format("{:.3f} ms", seconds * 1e3); }

}  // namespace

bool withhold(Session& session, const LoadedCase& loaded) {
  if (!is_withheld(session.settings().execution, loaded.saved)) return false;
  session.console().warn(fmt::format("{} was not run: {}", loaded.path, kWithheldReason));
  session.add_to_list("withheld_cases", loaded.path);
  return true;
}

Outcome or_at_other_end(Runner& runner, const std::string& device, Outcome passed) {
  if (!passed.findings.empty() || passed.report.status != CaseStatus::Ran || passed.choices.empty())
    return passed;
  Choices choices = passed.choices;
  choices.front().value = schedule_of(choices) ^ 1;
  Outcome outcome = runner.run({.choices = std::move(choices)}, device, {.request = {.describe = true}});
  return outcome.findings.empty() ? std::move(passed) : std::move(outcome);
}

void tell_gpu_verdict(Session& session, const LoadedCase& loaded, const Outcome& outcome, double seconds) {
  const bool failed = !outcome.findings.empty();
  if (!failed && outcome.report.status != CaseStatus::Ran) return;
  std::string_view verdict = failed ? "failed" : "passed";
  if (!loaded.saved.signature.empty()) {
    verdict = failed ? "confirmed" : "not reproduced";
    session.add_to_list(failed ? "confirmed_cases" : "not_reproduced_cases", loaded.path);
  }
  const CaseReport& report = outcome.report;
  const std::string times =
      failed ? ""
             : fmt::format(": kernels {}, copies {}, {} in all", milliseconds(report.kernel_seconds),
                           milliseconds(report.copy_seconds), duration_text(seconds));
  session.console().print(fmt::format("{} {}{}", verdict, printable(loaded.path), times));
}

}  // namespace warpfuzz
