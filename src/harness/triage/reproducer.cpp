#include "harness/triage/reproducer.hpp"

#include <algorithm>

#include "reports/causes.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

constexpr uint32_t kRunsToRate = 10;
/// Slow cases are confirmed by one run.
constexpr double kSecondsForARun = 0.35;
constexpr double kSecondsToRate = 10;
/// A case that fails at the known rate is missed about once in e^3 = 20 times.
constexpr uint32_t kExpectedFailures = 3;
constexpr uint32_t kMostTries = 100;

}  // namespace

bool count_accepted(Session& session, const std::string& target, Outcome& outcome) {
  // A race may be known by way of a later one.
  for (const Finding& finding : outcome.findings) session.accepts(finding, target);
  return std::erase_if(outcome.findings, [&](const Finding& finding) {
           const bool is_accepted = session.accepts(finding, target);
           if (is_accepted) session.claim(finding, target);
           return is_accepted;
         }) > 0;
}

ReportedFinding details_of(const Finding& finding, const Outcome& outcome, const std::string& device) {
  SourceLines sources;
  ReportedFinding details = {.finding = finding,
                             .signature = signature_of(finding, sources),
                             .input = outcome.notes,
                             .device = device,
                             .schedule = schedule_of(outcome.choices)};
  details.input_data = outcome.input_data;
  const auto cells = outcome.wrong_cells.find(finding.label);
  if (finding.kind == FindingKind::WrongResult && cells != outcome.wrong_cells.end())
    details.wrong_cells = cells->second;
  return details;
}

Reproducer::Reproducer(Session& session, Runner& runner, const Finding& wanted)
    : session_(session),
      runner_(runner),
      wanted_(wanted),
      identity_(identity_of(wanted, sources_)),
      hasty_(is_slow_hang(wanted)) {}

std::optional<Sighting> Reproducer::find(const Outcome& outcome) {
  const std::vector<Relation> relations = relate(outcome.findings);
  std::optional<Sighting> best;
  for (size_t i = 0; i < relations.size(); ++i) {
    if (best && best->standing <= relations[i].standing) continue;
    if (identity_of(outcome.findings[i], sources_) == identity_)
      best = {&outcome.findings[i], relations[i].standing};
  }
  return best;
}

bool Reproducer::shows_bug(const Outcome& outcome) {
  return find(outcome) || std::ranges::any_of(outcome.findings, [&](const Finding& finding) {
           return have_one_cause(wanted_, finding);
         });
}

void Reproducer::remove_accepted(Outcome& outcome) {
  std::erase_if(outcome.findings, [&](const Finding& finding) {
    return session_.accepts(finding, runner_.target().name) && identity_of(finding, sources_) != identity_;
  });
}

Outcome Reproducer::run(const Script& script, const std::string& device) {
  for (uint32_t tries = 1;; ++tries) {
    Outcome outcome = runner_.run(script, device, {.hasty = hasty_});
    remove_accepted(outcome);
    if (tries >= tries_ || outcome.report.status != CaseStatus::Ran || find(outcome)) return outcome;
  }
}

void Reproducer::allow_for(const Recurrence& rate) {
  if (is_solid(rate) || rate.failures == 0) return;
  tries_ = std::clamp(kExpectedFailures * rate.attempts / rate.failures, tries_, kMostTries);
}

Recurrence Reproducer::confirm(Example& example, uint32_t runs) {
  const Script script = {.choices = example.outcome.choices};
  const RunOptions options = {.request = {.describe = true, .expected = example.outcome.digest},
                              .fresh_worker = true};
  const Stopwatch stopwatch;
  Recurrence recurrence;
  const auto wants_more = [&] {
    if (is_solid(recurrence))
      return recurrence.attempts < runs && stopwatch.seconds() < runs * kSecondsForARun;
    return recurrence.attempts < std::max(runs, kRunsToRate) &&
           stopwatch.seconds() < std::max(kSecondsToRate, runs * kSecondsForARun);
  };
  do {
    Outcome outcome = runner_.run(script, example.device, options);
    if (outcome.report.status == CaseStatus::Stale) throw Refusal(std::string(kUnrepeatableMessage));
    remove_accepted(outcome);
    ++recurrence.attempts;
    if (example.outcome.notes.empty()) example.outcome.notes = outcome.notes;
    if (!find(outcome)) continue;
    ++recurrence.failures;
    example.outcome = std::move(outcome);
  } while (wants_more());
  return recurrence;
}

}  // namespace warpfuzz
