#pragma once

#include <string>
#include <vector>

#include "harness/workers/runner.hpp"

/// This file says how `check` and `fuzz` treat a corpus. A case that only adds coverage may go stale, but a
/// regression test that cannot do its job leaves open whether its bug is back.
namespace warpfuzz {

/// Says whether `corpus add` named the file, or it was saved for a finding. It need not be a valid case.
bool is_regression_test(const std::string& path);

/// Adds the target's error for regression tests that did not run as they were saved, unless it has failed
/// anyway.
void flag_regression_tests(Session& session, const std::string& target,
                           const std::vector<std::string>& paths);

/// Names and counts a file that cannot be read as a case.
void name_damaged_case(Session& session, const std::string& path, const std::string& reason);

/// Replays the cases that the session's corpus has for the runner's target.
void replay_corpus(Session& session, Runner& runner);

/// Names the cases in a corpus folder that no target will load: those of a target that has gone, and those
/// outside any target's folder. With `needs_all`, a regression test among them is the session's problem.
void name_orphaned_cases(Session& session, const std::string& folder, bool needs_all);

}  // namespace warpfuzz
