#pragma once

#include <string>
#include <vector>

#include "harness/minimize/case_set.hpp"

namespace warpfuzz {

struct MinimizeSettings {
  CaseSetSettings cases;
  double seconds = 0;
};

/// `UngroupedCases` holds the paths of the cases that are in no group, by the reason, and of work that is
/// left.
struct UngroupedCases {
  std::vector<std::string> fixed;
  std::vector<std::string> passing;
  std::vector<std::string> stale;
  std::vector<std::string> skipped;
  std::vector<std::string> damaged;
  std::vector<std::string> not_run;
  /// This holds the cases of findings whose shrinking did not come to its end.
  std::vector<std::string> unfinished;
};

/// Runs the cases at `paths`, groups those that fail, and publishes a small case for each group. When time is
/// up or the user interrupts, it publishes what it has.
UngroupedCases minimize_paths(Session& session, const std::vector<std::string>& paths,
                              const MinimizeSettings& settings);

}  // namespace warpfuzz
