#include "harness/triage/emulator_view.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/session/interrupt.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

/// A launch over it gets ten times as many, which takes a few seconds.
constexpr uint64_t kInstructionsOfASmallLaunch = 20'000'000;
constexpr std::string_view kTooLarge = "the case is too large for it";

bool is_bad_address(FindingKind kind) {
  return kind == FindingKind::OutOfBounds || kind == FindingKind::UseAfterFree ||
         kind == FindingKind::Misaligned || kind == FindingKind::IllegalAddress;
}

/// Returns the finding that best explains one on the GPU: the bad address behind a fault, and else the first.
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

}  // namespace warpfuzz
