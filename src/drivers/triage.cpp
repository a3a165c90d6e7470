#include "drivers/triage.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "common/errors.hpp"
#include "drivers/targets.hpp"
#include "reports/signature.hpp"

namespace warpfuzz {
namespace {

constexpr uint32_t kRunsToConfirm = 3;
constexpr uint32_t kRunsToRate = 10;
/// Slow cases are confirmed by one run.
constexpr double kSecondsToConfirm = 1;
constexpr double kSecondsToRate = 10;

bool is_solid(const Recurrence& recurrence) { return recurrence.failures == recurrence.attempts; }

}  // namespace

Triage::Triage(Session& session, Runner& runner, const Outcome& failing, std::string device,
               std::string source)
    : session_(session),
      runner_(runner),
      original_{failing, std::move(device)},
      source_(std::move(source)),
      came_from_fresh_worker_(runner.was_fresh()),
      best_(original_) {
  for (const Finding& finding : failing.findings) {
    if (ReportedFinding* entry = session.claim(finding, runner.target().name))
      claims_.push_back({entry, finding});
  }
  if (claims_.empty() || !source_.empty()) return;
  save(original_, "originals", claims_[0].finding);
  start_shrinking();
}

template <typename Step>
void Triage::attempt(const Step& step) {
  try {
    if (!failure_) step();
  } catch (...) {
    failure_ = std::current_exception();
  }
}

const Finding* Triage::find_same(const Outcome& outcome) {
  const Finding& wanted = claims_[current_].finding;
  const std::string signature = signature_of(wanted, sources_);
  for (const Finding& finding : outcome.findings) {
    // The line at which the budget runs out is chance.
    const bool same_overrun = wanted.unproven && finding.unproven &&
                              plain_function_name(wanted.kernel) == plain_function_name(finding.kernel);
    if (same_overrun || signature_of(finding, sources_) == signature) return &finding;
  }
  return nullptr;
}

/// Goes on from the last finding's small case if this finding is in it too.
void Triage::start_shrinking() {
  if (find_same(best_.outcome) == nullptr) best_ = original_;
  shrinker_.emplace(best_.outcome.choices);
  shrink_start_ = Clock::now();
}

std::optional<Script> Triage::next_candidate() {
  if (failure_ || !shrinker_ || seconds_since(shrink_start_) >= session_.settings().shrink_seconds)
    return std::nullopt;
  return shrinker_->next();
}

bool Triage::try_candidate(const Script& candidate) {
  bool accepted = false;
  attempt([&] {
    const Finding& wanted = claims_[current_].finding;
    const bool is_slow = wanted.kind == FindingKind::Hang && (wanted.unproven || wanted.host_side);
    Outcome outcome = runner_.run(candidate, best_.device, {.hasty = is_slow});
    accepted = find_same(outcome) != nullptr && shrinker_->offer(outcome.choices);
    if (accepted) best_.outcome = std::move(outcome);
  });
  return accepted;
}

void Triage::simplify_device() {
  for (const std::string& device : devices_of(runner_.target(), session_.settings().device)) {
    if (device == best_.device) return;
    Outcome outcome = runner_.run({.choices = best_.outcome.choices}, device);
    if (find_same(outcome) == nullptr) continue;
    best_ = {std::move(outcome), device};
    return;
  }
}

/// Gives the example the description and the finding of a fresh run.
Recurrence Triage::confirm(Example& example) {
  const Script script = {.choices = example.outcome.choices};
  const RunOptions options = {.request = {.describe = true, .expected = example.outcome.digest},
                              .fresh_worker = true};
  const Clock::time_point start = Clock::now();
  Recurrence recurrence;
  do {
    Outcome outcome = runner_.run(script, example.device, options);
    if (outcome.report.status == CaseStatus::Stale) throw Refusal(std::string(kUnrepeatableMessage));
    ++recurrence.attempts;
    if (example.outcome.notes.empty()) example.outcome.notes = outcome.notes;
    if (find_same(outcome) == nullptr) continue;
    ++recurrence.failures;
    example.outcome = std::move(outcome);
  } while (is_solid(recurrence)
               ? recurrence.attempts < kRunsToConfirm && seconds_since(start) < kSecondsToConfirm
               : recurrence.attempts < kRunsToRate && seconds_since(start) < kSecondsToRate);
  return recurrence;
}

void Triage::settle() {
  while (const std::optional<Script> candidate = next_candidate()) try_candidate(*candidate);
  Recurrence recurrence;
  attempt([&] {
    if (source_.empty()) simplify_device();
    if (source_.empty() || !came_from_fresh_worker_) recurrence = confirm(best_);
    if (recurrence.failures > 0 || !source_.empty()) return;
    // The small case may owe its failure to state that other cases left in the worker, or to a hasty verdict.
    best_ = original_;
    recurrence = confirm(best_);
  });
  publish(best_, is_solid(recurrence) ? std::nullopt : std::optional(recurrence));
}

void Triage::publish(const Example& example, std::optional<Recurrence> flaky) {
  const Finding& finding = *find_same(example.outcome);
  ReportedFinding details = {.finding = finding,
                             .signature = signature_of(finding, sources_),
                             .input = example.outcome.notes,
                             .device = example.device,
                             .schedule = schedule_of(example.outcome.choices),
                             .case_path = source_,
                             .flaky = flaky};
  if (source_.empty()) details.case_path = save(example, "findings", finding);
  session_.publish(*claims_[current_].entry, std::move(details));
}

/// Empty if the case cannot be written. That is the target's error, and the finding is still worth printing
/// in full.
std::string Triage::save(const Example& example, std::string_view folder, const Finding& finding) {
  CaseFile saved = runner_.case_of(example.outcome, example.device);
  saved.signature = signature_of(finding, sources_);
  const auto path = std::filesystem::path(session_.settings().out_folder) / folder / saved.target;
  try {
    return save_case(saved, path, fmt::format("{}-", name_of(finding.kind)));
  } catch (const Refusal& refusal) {
    session_.add_error(saved.target, refusal.what());
    return "";
  }
}

void Triage::finish() {
  for (; current_ < claims_.size(); ++current_) {
    if (current_ > 0 && source_.empty()) start_shrinking();
    if (!source_.empty()) best_ = original_;
    settle();
  }
  if (failure_) std::rethrow_exception(failure_);
}

}  // namespace warpfuzz
