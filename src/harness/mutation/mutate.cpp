#include "harness/mutation/mutate.hpp"

#include <fmt/core.h>

#include <atomic>
#include <map>

#include "harness/mutation/trial.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/session/jobs.hpp"
#include "harness/session/search_verdict.hpp"

namespace warpfuzz {
namespace {

/// Each target first tries so many cases on a mutant. Most die of those, before any target spends all of its
/// cases on them.
constexpr size_t kQuickCases = 20;

class MutationRun {
 public:
  MutationRun(Session& session, const MutationSettings& settings) : session_(session), settings_(settings) {}

  void survey_and_try(const Property& target, bool is_last) {
    progress_ = fmt::format("surveying {}", target.name);
    std::unique_ptr<Runner> runner = new_runner(target);
    Survey survey = survey_target(session_, *runner, settings_.cases);
    judge_search(session_, target.name);
    for (const Mutant& mutant : survey.mutants) {
      if (settings_.lines.holds(mutant.file, mutant.line))
        results_.try_emplace(mutant.id, MutantResult{mutant});
    }
    const Survey& kept = surveys_[&target] = std::move(survey);
    try_living(target, kept, is_last ? SIZE_MAX : kQuickCases, std::move(runner));
    if (is_last) surveys_.erase(&target);
  }

  void try_survivors(const Property& target) {
    if (const auto survey = surveys_.find(&target); survey != surveys_.end())
      try_living(target, survey->second, SIZE_MAX, nullptr);
  }

  std::vector<MutantResult> results() const {
    std::vector<MutantResult> list;
    for (const auto& [id, result] : results_) {
      if (!was_interrupted() || !is_alive(result)) list.push_back(result);
    }
    std::ranges::sort(list, {}, [](const MutantResult& result) {
      const Mutant& mutant = result.mutant;
      return std::tie(mutant.file, mutant.line, mutant.column, mutant.description, mutant.id);
    });
    return list;
  }

 private:
  static bool is_alive(const MutantResult& result) { return result.status <= MutantStatus::Survived; }

  std::function<void()> on_tick() {
    return [this] {
      session_.console().show_progress([&] {
        return to_try_ == 0 ? progress_ : fmt::format("{}: {} of {}", progress_, tried_.load(), to_try_);
      });
    };
  }

  std::unique_ptr<Runner> new_runner(const Property& target) {
    return std::make_unique<Runner>(session_.settings(), target, on_tick());
  }

  void try_living(const Property& target, const Survey& survey, size_t most_cases,
                  std::unique_ptr<Runner> runner) {
    std::vector<MutantResult*> living;
    for (auto& entry : results_) {
      const auto reaches = [&](const SurveyedCase& each) { return each.reaches(entry.first); };
      if (is_alive(entry.second) && std::ranges::any_of(survey.cases, reaches))
        living.push_back(&entry.second);
    }
    std::ranges::stable_sort(living, {}, [](const MutantResult* result) {
      return std::tie(result->mutant.file, result->mutant.line);
    });
    progress_ = fmt::format("mutating {}", target.name);
    tried_ = 0;
    to_try_ = living.size();
    // A worker dies with the thread that has started it, which for this runner is the one that waits here.
    std::atomic_flag is_runner_taken;
    share_work(living.size(), settings_.jobs, [&](const TakeWork& take) {
      MutantTrials trials(session_, survey,
                          !is_runner_taken.test_and_set() && runner ? std::move(runner) : new_runner(target),
                          on_tick());
      for (size_t number = 0; take(number); ++tried_) trials.try_mutant(*living[number], most_cases);
    });
    to_try_ = 0;
  }

  Session& session_;
  const MutationSettings& settings_;
  std::map<MutantId, MutantResult> results_;
  std::map<const Property*, Survey> surveys_;
  std::string progress_;
  std::atomic<size_t> tried_ = 0;
  size_t to_try_ = 0;
};

}  // namespace

std::vector<MutantResult> mutate_targets(Session& session, const Targets& targets,
                                         const MutationSettings& settings) {
  MutationRun run(session, settings);
  for (const Property* target : targets)
    session.test_target(target->name, [&] { run.survey_and_try(*target, target == targets.back()); });
  run_until_stopped([&] {
    for (const Property* target : targets) session.attempt(target->name, [&] { run.try_survivors(*target); });
  });
  name_unlaunched_kernels(session, targets);
  return run.results();
}

}  // namespace warpfuzz
