#include "harness/check/check.hpp"

#include <fmt/core.h>

#include <memory>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "cli/values.hpp"
#include "reports/output/junit.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

struct CheckOptions : CaseOptions {
  uint64_t cases = 500;
  std::string junit_path;
};

int check(const CheckOptions& options, const std::string& program) {
  const Targets targets = options.targets();
  require_writable(options.junit_path);
  Session session = options.start_session(program, 1);
  session.console().print(fmt::format("checking {}, {} each, with --seed {}",
                                      counted(targets.size(), "target"), counted(options.cases, "case"),
                                      session.settings().seed));
  check_targets(session, targets, options.cases);
  const int status = options.finish_session(session, "check");
  std::vector<JunitTest> tests;
  for (const TargetResult& result : session.results())
    tests.push_back({result.target, result.tally.seconds, result.error});
  for (const std::string& problem : session.problems()) tests.push_back({"warpfuzz", 0, problem});
  if (!options.junit_path.empty())
    write_file_atomically(options.junit_path, results_to_junit(session.log(), tests));
  return status;
}

}  // namespace

Action declare_check(OptionList& options) {
  const auto chosen = std::make_shared<CheckOptions>();
  options.value("--cases", "N", "Random cases for each target (default: 500)",
                [chosen](const std::string& text) { chosen->cases = parse_count(text, 0, 100'000'000); });
  options.value("--junit", "FILE", "Write the results as JUnit XML", chosen->junit_path);
  chosen->declare_for_search(options);
  return [chosen](const std::string& program) { return check(*chosen, program); };
}

}  // namespace warpfuzz
