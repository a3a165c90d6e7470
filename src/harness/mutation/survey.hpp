#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "harness/workers/runner.hpp"
#include "model/mutant.hpp"

namespace warpfuzz {

/// A case that passes with no mutant.
struct SurveyedCase {
  Choices choices;
  std::string device;
  uint64_t warp_instructions = 0;
  double seconds = 0;
  std::vector<MutantId> reached;  ///< They are sorted.
  /// It reaches those only as its worker's first case, by way of the target's set-up.
  bool needs_fresh_worker = false;

  bool reaches(MutantId mutant) const { return std::ranges::binary_search(reached, mutant); }
};

struct Survey {
  std::vector<SurveyedCase> cases;  ///< The cheapest is the first.
  std::vector<Mutant> mutants;      ///< These are all that the launched kernels have. They may repeat.
};

/// Runs the cases that `check` would, and notes which mutants each reaches. Throws a `Refusal` if one fails.
Survey survey_target(Session& session, Runner& runner, uint64_t fresh_cases);

/// Gives the first finding that would fail the case, or null.
const Finding* failure_of(Session& session, const Runner& runner, const Outcome& outcome);

}  // namespace warpfuzz
