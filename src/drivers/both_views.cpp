#include "drivers/both_views.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "common/errors.hpp"
#include "drivers/gpu_rules.hpp"
#include "drivers/interrupt.hpp"
#include "reports/strings.hpp"

namespace warpfuzz {
namespace {

/// A launch over it gets ten times as many, which takes a few seconds.
constexpr uint64_t kInstructionsOfASmallLaunch = 20'000'000;
constexpr std::string_view kTooLarge = "the case is too large for it";

bool is_bad_address(FindingKind kind) {
  return kind == FindingKind::OutOfBounds || kind == FindingKind::UseAfterFree ||
         kind == FindingKind::Misaligned || kind == FindingKind::IllegalAddress;
}

/// The finding that best explains one on the GPU: the bad address behind a fault, and else the first.
const Finding* counterpart(const Finding& on_gpu, const std::vector<Finding>& findings) {
  const auto alike = std::ranges::find_if(findings, [&](const Finding& finding) {
    if (is_bad_address(on_gpu.kind)) return is_bad_address(finding.kind);
    return finding.kind == on_gpu.kind && finding.kind != FindingKind::WrongResult;
  });
  return alike != findings.end() ? &*alike : findings.empty() ? nullptr : &findings.front();
}

void add_view(const Outcome& emulated, ReportedFinding& details) {
  Finding& finding = details.finding;
  const Finding* other = counterpart(finding, emulated.findings);
  if (other == nullptr) {
    details.on_emulator = emulated.report.status == CaseStatus::Ran ? "no finding" : kTooLarge;
  } else if (other->kind == FindingKind::Hang && finding.kind != other->kind &&
             (other->unproven || other->host_side)) {
    details.on_emulator = kTooLarge;
  } else if (other->kind == finding.kind && other->message == finding.message) {
    details.on_emulator = "the same finding";
  } else {
    details.on_emulator = fmt::format("{}: {}", name_of(other->kind), other->message);
    if (other->kind == finding.kind && finding.kind == FindingKind::WrongResult) return;
    std::vector<Site> sites = other->sites;
    for (Site& site : sites) site.role = "on the emulator: " + site.role;
    if (finding.kind == FindingKind::WrongResult)
      sites.insert(sites.end(), finding.sites.begin(), finding.sites.end());
    if (!sites.empty()) finding.sites = std::move(sites);
  }
}

std::string milliseconds(double seconds) { return fmt::format("{:.3f} ms", seconds * 1e3); }

}  // namespace

void add_emulator_view(const SessionSettings& settings, const Property& target, const Choices& choices,
                       ReportedFinding& details) {
  if (!settings.execution.gpu) return;
  const GpuUse& use = *settings.execution.gpu;
  details.gpu = use.card_name.data();
  if (is_large(choices)) {
    details.on_emulator = kTooLarge;
    return;
  }
  SessionSettings emulated = settings;
  emulated.execution.gpu.reset();
  emulated.execution.instruction_budget =
      std::min(settings.execution.instruction_budget, kInstructionsOfASmallLaunch);
  try {
    add_view(Runner(emulated, target, [] {}).run({.choices = choices}, use.nearest_model.data()), details);
  } catch (const Refusal& refusal) {
    details.on_emulator = fmt::format("it cannot run the case: {}", refusal.what());
  } catch (const Interrupted&) {
    details.on_emulator = "interrupted";
  }
}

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
