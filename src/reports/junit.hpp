#pragma once

#include <span>
#include <string>

#include "reports/finding_log.hpp"

namespace warpfuzz {

struct JunitTest {
  std::string target;
  double seconds = 0;
  std::string error;  ///< Why the target could not be tested, if so.
};

/// A test case for each target, which fails if the log holds findings of that target.
std::string results_to_junit(FindingLog& log, std::span<const JunitTest> tests);

}  // namespace warpfuzz
