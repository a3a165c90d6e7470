#pragma once

#include <map>
#include <memory>
#include <vector>

#include "harness/mutation/survey.hpp"

namespace warpfuzz {

/// Tries mutants against one target's cases, with workers of its own.
class MutantTrials {
 public:
  /// `runner` is the first that it uses. `survey` must outlive it.
  MutantTrials(Session& session, const Survey& survey, std::unique_ptr<Runner> runner,
               std::function<void()> on_tick);

  /// Runs at most `most_cases` of those that reach the mutant, until one kills it, and updates the result.
  void try_mutant(MutantResult& result, size_t most_cases);

 private:
  struct Verdict {
    MutantStatus status = MutantStatus::Survived;
    std::string reason;
  };

  // These two say whether the mutant is decided.
  bool note(Verdict verdict, MutantResult& result) const;
  bool try_in_set_up(const std::string& device, size_t most_cases, MutantResult& result);
  Runner& runner_for(const std::string& device);
  Verdict judge(const SurveyedCase& surveyed, MutantId mutant);
  Verdict run(const SurveyedCase& surveyed, MutantId mutant);

  Session& session_;
  const Property& target_;
  std::function<void()> on_tick_;
  /// The case that has killed last comes first, since it often kills the next mutant too.
  std::vector<const SurveyedCase*> order_;
  std::unique_ptr<Runner> spare_;
  std::map<std::string, std::unique_ptr<Runner>> runners_;  ///< Each device model has one.
};

}  // namespace warpfuzz
