#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/case_options.hpp"
#include "cli/command.hpp"
#include "cli/python_files.hpp"
#include "harness/corpus/regressions.hpp"
#include "harness/corpus/upkeep.hpp"
#include "support/errors.hpp"
#include "support/suggestions.hpp"

namespace warpfuzz {
namespace {

struct CorpusOptions : CaseOptions {
  std::vector<std::string> words;  ///< This holds the action, then its operands.
  std::string target;
  UpkeepSettings upkeep;
};

void require(bool condition, const std::string& message) {
  if (!condition) throw Refusal(message);
}

void check_usage(const CorpusOptions& options) {
  const std::string& action = options.words[0];
  const std::vector<std::string> actions = {"add", "merge", "prune"};
  require(std::ranges::count(actions, action) > 0,
          fmt::format("expected add, merge or prune, not '{}'{}", action, suggestion(action, actions)));
  require(action == "prune" || options.words.size() > 1,
          fmt::format("'corpus {}' needs case files, or folders that hold them", action));
  require(!options.corpus_folder.empty(), "this program has no corpus of its own; give one with --corpus");
  require(action == "add" || options.target.empty(), "--target is for 'corpus add'");
  require(action == "add" || options.common.device.empty(),
          fmt::format("'corpus {}' runs each case on its own device model, and takes no --device", action));
  require(action == "prune" || !options.upkeep.stale, "--stale is for 'corpus prune'");
  require(!options.upkeep.edges_only || (action != "add" && !options.upkeep.stale),
          "--edges-only is for 'corpus merge', and for 'corpus prune' without --stale");
}

int corpus(CorpusOptions& options, const std::string& program) {
  check_usage(options);
  const std::string& action = options.words[0];
  const std::vector<std::string> operands(options.words.begin() + 1, options.words.end());
  options.common.execution.measure_coverage = action != "add";
  // Upkeep is no test run, so it leaves no records for reports.
  options.common.command.clear();
  options.upkeep.jobs = options.common.job_count();
  Session session = options.start_session(program, options.upkeep.jobs);
  if (action == "add") add_regression_tests(session, operands, options.target);
  if (action == "merge") merge_corpus(session, operands, options.upkeep);
  if (action == "prune") prune_corpus(session, operands, options.upkeep);
  return options.finish_session(session, "corpus " + action);
}

}  // namespace

Action declare_corpus(OptionList& options) {
  const auto chosen = std::make_shared<CorpusOptions>();
  chosen->corpus_folder = corpus_of_targets();
  options.operands("ACTION",
                   "add CASE_OR_DIR...: make cases regression tests\n"
                   "merge CASE_OR_DIR...: copy in the cases that add coverage\n"
                   "prune [TARGET...]: remove the cases that add none",
                   chosen->words, true);
  options.value("--corpus", "DIR", "The corpus to change (default: the program's own)",
                chosen->corpus_folder);
  options.value("--target", "NAME", "add: file the cases under this target alone", chosen->target);
  options.flag("--edges-only", "merge, prune: count the edges reached, and not how often",
               [chosen] { chosen->upkeep.edges_only = true; });
  options.flag("--stale", "prune: remove the stale cases instead", [chosen] { chosen->upkeep.stale = true; });
  chosen->common.declare_jobs(options);
  chosen->declare(options);
  return [chosen](const std::string& program) { return corpus(*chosen, program); };
}

}  // namespace warpfuzz
