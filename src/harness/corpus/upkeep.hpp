#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/session/session.hpp"

/// Merging and pruning both work on the session's corpus, print what they did, and need a session that
/// measures coverage. A case that they cannot judge is named and left where it is.
namespace warpfuzz {

struct UpkeepSettings {
  uint64_t jobs = 1;
  bool edges_only = false;  ///< Hit counts are no coverage.
  bool stale = false;       ///< Pruning removes the stale cases, and no others.
};

/// Copies in the regression tests of `sources`, and those other cases that add coverage. A source is a case,
/// a folder of cases, or an `--out`, which stands for its corpus. Nothing is removed.
void merge_corpus(Session& session, const std::vector<std::string>& sources, const UpkeepSettings& settings);

/// Removes the passing cases that the coverage does not need, from the targets that `patterns` select or else
/// from all.
void prune_corpus(Session& session, const std::vector<std::string>& patterns, const UpkeepSettings& settings);

}  // namespace warpfuzz
