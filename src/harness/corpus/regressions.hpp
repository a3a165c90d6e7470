#pragma once

#include <string>
#include <vector>

#include "harness/session/session.hpp"

namespace warpfuzz {

/// Says whether `add_regression_tests` gave the file its name.
bool has_regression_name(const std::string& path);

/// Runs each case in these files and folders, and files it in the session's corpus as a regression test. A
/// case of `target+defect` is filed under `target` too, if there is one: that is where the defect must not
/// come back. If `only_target` is not empty, cases are filed there alone. Throws a `Refusal` before it
/// writes anything if a file cannot be read.
void add_regression_tests(Session& session, const std::vector<std::string>& paths,
                          const std::string& only_target);

}  // namespace warpfuzz
