#pragma once

#include <string>
#include <vector>

#include "harness/replay/case_sources.hpp"
#include "harness/workers/runner.hpp"

namespace warpfuzz {

/// Returns the cases in these files and folders. Throws a `Refusal` if one cannot be read or has no target
/// here.
std::vector<LoadedCase> load_paths(const std::vector<std::string>& paths);

/// Names and counts a case as stale if no model is pinned and the target no longer lists the case's own.
bool has_lost_its_model(Session& session, const Property& target, const LoadedCase& loaded);

/// Runs a saved case as it is, counts it, and publishes its new findings. A stale case is named, and run
/// all the same.
CaseStatus replay_case(Session& session, Runner& runner, const LoadedCase& loaded, bool echo_output);

/// Replays case files, artefacts and folders of them. Returns the files that cannot be read or have no target
/// here, which it has named. Throws a `Refusal` if that is all of them.
std::vector<std::string> replay_paths(Session& session, const std::vector<std::string>& paths,
                                      const Family& family);

}  // namespace warpfuzz
