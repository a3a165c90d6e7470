#include "harness/mutation/trial.hpp"

#include "harness/workers/fuzzed_program.hpp"
#include "support/errors.hpp"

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
    if (!(*next)->reaches(result.mutant.id)) continue;
    --most_cases;
    ++result.cases;
    Verdict verdict = judge(**next, result.mutant.id);
    result.status = verdict.status;
    if (verdict.status == MutantStatus::Survived) continue;
    result.reason = std::move(verdict.reason);
    result.target = target_.name;
    if (!(*next)->needs_fresh_worker) std::rotate(order_.begin(), next, next + 1);
    return;
  }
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
  if (runner.has_worker_for(surveyed.device) && !surveyed.needs_fresh_worker) {
    Verdict verdict = run(surveyed, mutant);
    if (verdict.status == MutantStatus::Survived || !runner.has_worker_for(surveyed.device) || passes())
      return verdict;
  }
  runner.end_worker();
  if (!surveyed.needs_fresh_worker && !passes())
    throw Refusal(
        "a case that has passed fails when it is run again with no mutant, so no score would be true");
  Verdict verdict = run(surveyed, mutant);
  if (surveyed.needs_fresh_worker ||
      (verdict.status != MutantStatus::Survived && runner.has_worker_for(surveyed.device) && !passes()))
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
