#pragma once

#include <cstdint>
#include <vector>

#include "harness/mutation/line_selection.hpp"
#include "harness/session/session.hpp"
#include "harness/session/targets.hpp"
#include "model/mutant.hpp"

namespace warpfuzz {

struct MutationSettings {
  uint64_t cases = 500;  ///< Each target has this many fresh ones, beside its corpus.
  uint64_t jobs = 1;
  LineSelection lines;
};

/// Gives the mutants of the kernels that the targets launch, in the order of their lines. Any target may
/// kill any mutant. After an interruption, those that were still undecided are left out.
std::vector<MutantResult> mutate_targets(Session& session, const Targets& targets,
                                         const MutationSettings& settings);

}  // namespace warpfuzz
