#pragma once

#include <span>
#include <string>

#include "reports/finding_log.hpp"

namespace warpfuzz {

struct JunitTest {
  std::string target;
  double seconds = 0;
  std::string error;  ///< This says why the target could not be tested, if so.
  // The schema allows one `failure` in a test case, so it has the first finding's kind and message, and the
  // text of all.
  std::string kind;
  std::string message;
  std::string text;

  void add(const ReportedFinding& reported, SourceLines& sources);
};

/// `started` is in seconds since 1970.
std::string tests_to_junit(std::span<const JunitTest> tests, double started, const std::string& host);

/// Writes up a run that has just ended. Each target is a test case, which fails if the log holds findings of
/// that target.
std::string results_to_junit(FindingLog& log, std::span<const JunitTest> tests);

}  // namespace warpfuzz
