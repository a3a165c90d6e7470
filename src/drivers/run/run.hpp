#pragma once

#include <string>
#include <vector>

#include "drivers/run/exchange.hpp"
#include "reports/finding_log.hpp"
#include "reports/records/writer.hpp"

namespace warpfuzz::run {

struct Outcome {
  int program_status = 0;  ///< As a shell gives it.
  bool interrupted = false;
  uint64_t launches = 0;
  uint64_t cuda_processes = 0;
  LineCoverage lines;
  std::vector<std::string> refusals;  ///< Why some of the work was not checked.
};

/// Runs a program and its children under the checkers. Findings go to `log`, and to `records` and standard
/// error as they come.
Outcome check_program(const std::vector<std::string>& command, const Settings& settings,
                      const std::string& replay_command, FindingLog& log, RecordWriter& records);

}  // namespace warpfuzz::run
