#include "harness/mutation/trial.hpp"

#include <ranges>
#include "harness/workers/fuzzed_program.hpp"
#include "support/errors.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz {
namespace {

// A mutant has timed out once it takes this many times what the case took without it, and this much more.
constexpr uint64_t kSlowdown = 10;
constexpr uint64_t kSpareWarpInstructions = 200'000;
constexpr double kSpareSeconds = 5;

}  // namespace

MutantTrials::MutantTrials(Session& session, const Survey& survey, std::unique_ptr<Runner> runner,
                           std::function<void()> on_tick)
    : session_(session), target_(runner->target()), on_tick_(std::move(on_tick)), spare_(std::move(runner)) {
  for (const SurveyedCase& surveyed : survey.cases) order_.push_back(&surveyed);
}

void MutantTrials::try_mutant(MutantResult& result, size_t most_cases) {
  for (auto next = order_.begin(); next != order_.end() && most_cases > 0; ++next) {
    const SurveyedCase& surveyed = **next;
    if (surveyed.needs_fresh_worker || !surveyed.reaches(result.mutant.id)) continue;
    --most_cases;
    if (!note(judge(surveyed, result.mutant.id), result)) continue;
    std::rotate(order_.begin(), next, next + 1);
    return;
  }
  for (const SurveyedCase* set_up : order_) {
    if (set_up->needs_fresh_worker && set_up->reaches(result.mutant.id) &&
        try_in_set_up(set_up->device, most_cases, result))
      return;
  }
}

bool MutantTrials::note(Verdict verdict, MutantResult& result) const {
  ++result.cases;
  result.status = verdict.status;
  if (verdict.status == MutantStatus::Survived) return false;
  result.reason = std::move(verdict.reason);
  result.target = target_.name;
  return true;
}

/// Any case may show what the set-up has got wrong, and the worker is of no use afterwards.
bool MutantTrials::try_in_set_up(const std::string& device, size_t most_cases, MutantResult& result) {
  Runner& runner = runner_for(device);
  runner.end_worker();
  const ScopeExit end_worker([&] { runner.end_worker(); });
  // The set-up's own record comes last in the order, and has the cost of the first case.
  for (const SurveyedCase* surveyed : std::views::reverse(order_)) {
    if (surveyed->device != device) continue;
    if (most_cases-- == 0) break;
    if (note(run(*surveyed, result.mutant.id), result)) return true;
  }
  return false;
}

Runner& MutantTrials::runner_for(const std::string& device) {
  std::unique_ptr<Runner>& runner = runners_[device];
  if (!runner)
    runner = spare_ ? std::move(spare_) : std::make_unique<Runner>(session_.settings(), target_, on_tick_);
  return *runner;
}

/// A mutant may spoil what a worker keeps between cases, so a kill counts only if the worker still passes
/// without it, or was clean before.
MutantTrials::Verdict MutantTrials::judge(const SurveyedCase& surveyed, MutantId mutant) {
  Runner& runner = runner_for(surveyed.device);
  const auto passes = [&] { return run(surveyed, 0).status == MutantStatus::Survived; };
  if (runner.has_worker_for(surveyed.device)) {
    Verdict verdict = run(surveyed, mutant);
    if (verdict.status == MutantStatus::Survived || !runner.has_worker_for(surveyed.device) || passes())
      return verdict;
  }
  runner.end_worker();
  if (!passes())
    throw Refusal(
        "a case that has passed fails when it is run again with no mutant, so no score would be true");
  Verdict verdict = run(surveyed, mutant);
  if (verdict.status != MutantStatus::Survived && runner.has_worker_for(surveyed.device) && !passes())
    runner.end_worker();
  return verdict;
}

MutantTrials::Verdict MutantTrials::run(const SurveyedCase& surveyed, MutantId mutant) {
  Runner& runner = runner_for(surveyed.device);
  RunOptions options;
  if (mutant != 0) {
    options.request = {.budget_limit = kSlowdown * surveyed.warp_instructions + kSpareWarpInstructions,
                       .mutant = mutant};
    options.slow_seconds = kSlowdown * surveyed.seconds + kSpareSeconds;
  }
  Outcome outcome;
  try {
    outcome = runner.run({.choices = surveyed.choices}, surveyed.device, options);
  } catch (const Refusal& refusal) {
    if (mutant == 0) throw;
    return {MutantStatus::Invalid, refusal.what()};
  }
  session_.flag_killed_worker(target_.name, outcome);
  if (const Finding* failure = failure_of(session_, runner, outcome))
    return {failure->unproven ? MutantStatus::TimedOut : MutantStatus::Killed,
            std::string(name_of(failure->kind))};
  if (outcome.was_slow) return {MutantStatus::TimedOut, std::string(name_of(FindingKind::Hang))};
  // A whole program has no other way to say that its results are wrong.
  if (fuzzed_program() != nullptr && outcome.report.status == CaseStatus::Rejected)
    return {MutantStatus::Killed, "exit-status"};
  return {};
}

}  // namespace warpfuzz
