#pragma once

#include <limits>
#include <set>
#include <string>
#include <vector>

#include "harness/run/exchange.hpp"
#include "model/code_choice.hpp"
#include "reports/finding_log.hpp"
#include "reports/records/writer.hpp"

namespace warpfuzz::run {

struct Job {
  std::vector<std::string> command;
  Settings settings;
  std::string replay_command;
  double seconds = std::numeric_limits<double>::infinity();
};

struct Outcome {
  int program_status = 0;  ///< The status is as a shell gives it.
  bool interrupted = false;
  bool left_daemons = false;
  uint64_t launches = 0;
  uint64_t unchecked_launches = 0;
  uint64_t repeated_launches = 0;
  Sampling sampling;
  uint64_t library_calls = 0;
  uint64_t operator_calls = 0;
  uint64_t cuda_processes = 0;
  uint64_t death_tests = 0;
  LineCoverage lines;
  std::set<CodeChoice> code;
  std::vector<Finding> findings;      ///< These are all the findings that came, the accepted ones too.
  std::vector<std::string> refusals;  ///< This says why some of the work was not checked.
};

/// Runs a program and its children under the checkers. Findings go to `log`, and to `records` and standard
/// error as they come.
Outcome check_program(const Job& job, FindingLog& log, RecordWriter& records);

}  // namespace warpfuzz::run
