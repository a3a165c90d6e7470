#include "harness/triage/reduction.hpp"

#include <fmt/core.h>

#include <filesystem>

#include "harness/session/targets.hpp"
#include "harness/triage/dependence.hpp"
#include "harness/triage/emulator_view.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "harness/workers/gpu_rules.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

/// The emulator runs this many instructions in about a tenth of a second.
constexpr uint64_t kInstructionsOfACheapCase = 5'000'000;

}  // namespace

Reduction::Reduction(Session& session, Runner& runner, Example start, const Finding& wanted,
                     const Effort& effort)
    : reproducer_(session, runner, wanted),
      effort_(effort),
      start_(std::move(start)),
      is_withheld_(is_withheld(session.settings().execution, wanted)) {
  reproducer_.remove_accepted(start_.outcome);
  best_ = start_;
  standing_ = sighting().standing;
}

/// A wrong result that stood alone and now comes after a race has slid to another bug.
bool Reduction::has_finding(const Outcome& outcome) {
  const std::optional<Sighting> seen = reproducer_.find(outcome);
  return seen && seen->standing <= standing_;
}

std::optional<Script> Reduction::next_candidate() {
  if (is_withheld_ || is_minimal_ || age_.seconds() >= effort_.shrink_seconds) return std::nullopt;
  if (!shrinker_) shrinker_.emplace(best_.outcome.choices);
  std::optional<Script> candidate = shrinker_->next();
  is_minimal_ = !candidate;
  return candidate;
}

bool Reduction::try_candidate(const Script& candidate) {
  Outcome outcome = reproducer_.run(candidate, best_.device);
  const std::optional<Sighting> seen = reproducer_.find(outcome);
  if (!seen || seen->standing > standing_) return false;
  if (!shrinker_->offer(outcome.choices)) {
    if (seen->standing == standing_) return false;
    restart_shrinking();
  }
  standing_ = seen->standing;
  best_.outcome = std::move(outcome);
  return true;
}

void Reduction::restart_shrinking() {
  shrinker_.reset();
  is_minimal_ = false;
}

void Reduction::shrink() {
  while (const std::optional<Script> candidate = next_candidate()) try_candidate(*candidate);
}

void Reduction::simplify_device() {
  const std::string& pinned = reproducer_.session().settings().device;
  for (const std::string& device : devices_of(reproducer_.runner().target(), pinned)) {
    if (device == best_.device) return;
    Outcome outcome = reproducer_.run({.choices = best_.outcome.choices}, device);
    if (!has_finding(outcome)) continue;
    best_ = {std::move(outcome), device};
    restart_shrinking();
    return;
  }
}

void Reduction::confirm() {
  if (is_withheld_) return;
  recurrence_ = {};
  recurrence_ = reproducer_.confirm(best_, effort_.confirming_runs);
}

/// Candidates that passed by luck were given up, so they are all tried again, and more than once. A smaller
/// case that hardly ever fails is no gain.
void Reduction::shrink_flaky() {
  Example before = best_;
  const Recurrence rate = recurrence_;
  reproducer_.allow_for(rate);
  restart_shrinking();
  shrink();
  if (!is_simpler(best_.outcome.choices, before.outcome.choices)) return;
  confirm();
  if (recurrence_.failures > 0) return;
  best_ = std::move(before);
  recurrence_ = rate;
}

void Reduction::find_dependences() {
  // A miss under another schedule or model says nothing about a case that fails only now and then.
  if (!is_solid(recurrence_)) return;
  const bool is_cheap = best_.outcome.report.warp_instructions <= kInstructionsOfACheapCase &&
                        !is_slow_hang(*sighting().finding);
  if (!is_cheap && !effort_.thorough) return;
  const Breadth breadth = is_cheap && effort_.thorough ? Breadth::Full : Breadth::Quick;
  on_schedule_ = dependence_on_schedule(reproducer_, best_, breadth);
  on_device_ = dependence_on_device(reproducer_, best_, breadth);
}

void Reduction::finish() {
  if (is_withheld_) return;
  // A GPU has neither device models nor schedules.
  const bool is_emulated = !reproducer_.session().settings().execution.gpu;
  // The model comes first, since a case that is shrunk to one model's limit fails on no roomier one.
  for (int round = 0; round < 2; ++round) {
    if (is_emulated) simplify_device();
    shrink();
  }
  confirm();
  if (recurrence_.failures == 0) {
    // The small case may owe its failure to state that other cases left in the worker, or to a hasty verdict.
    best_ = start_;
    is_minimal_ = false;
    standing_ = sighting().standing;
    confirm();
  }
  if (recurrence_.failures > 0 && !is_solid(recurrence_)) shrink_flaky();
  if (is_emulated) find_dependences();
}

ReportedFinding Reduction::details() {
  ReportedFinding details = details_of(*sighting().finding, best_.outcome, best_.device);
  if (!is_solid(recurrence_)) details.flaky = recurrence_;
  details.on_schedule = on_schedule_;
  details.on_device = on_device_;
  add_emulator_view(reproducer_.session().settings(), reproducer_.runner().target(), best_.outcome.choices,
                    details);
  return details;
}

std::string save_example(Session& session, const Runner& runner, const Example& example,
                         const Finding& finding, std::string_view folder) {
  SourceLines sources;
  CaseFile saved = runner.case_of(example.outcome, example.device);
  saved.signature = signature_of(finding, sources);
  const auto path = std::filesystem::path(session.settings().out_folder) / folder / saved.target;
  try {
    std::string case_path = save_case(saved, path, fmt::format("{}-", name_of(finding.kind)));
    save_input_file(saved.choices, case_path);
    return case_path;
  } catch (const Refusal& refusal) {
    session.add_error(saved.target, refusal.what());
    return "";
  }
}

}  // namespace warpfuzz
