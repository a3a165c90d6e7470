#include "harness/replay/corpus_replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "harness/corpus/regressions.hpp"
#include "harness/replay/replay.hpp"
#include "harness/session/targets.hpp"
#include "harness/workers/gpu_rules.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

/// Returns false if the case did not run as it was saved.
bool replay_file(Session& session, Runner& runner, const std::string& path) {
  LoadedCase loaded;
  try {
    loaded = load_runnable(path);
  } catch (const NewerFormat& error) {
    session.add_error(runner.target().name, error.what());
    return false;
  } catch (const Refusal& error) {
    name_damaged_case(session, path, error.what());
    return false;
  }
  // A case that could hang a GPU is counted apart, and the emulator's runs answer for it.
  return replay_case(session, runner, loaded, false) == CaseStatus::Ran ||
         is_withheld(session.settings().execution, loaded.saved);
}

void name_orphans(Session& session, const std::vector<std::string>& paths, bool needs_all,
                  const std::string& message) {
  if (paths.empty()) return;
  const bool is_problem = needs_all && std::ranges::any_of(paths, is_regression_test);
  is_problem ? session.add_problem(message) : session.console().warn(message);
}

}  // namespace

bool is_regression_test(const std::string& path) {
  return has_regression_name(path) || read_if_present(path).find("\nsignature ") != std::string::npos;
}

void flag_regression_tests(Session& session, const std::string& target,
                           const std::vector<std::string>& paths) {
  if (paths.empty() || session.has_findings(target)) return;
  session.add_error(target,
                    fmt::format("the regression test {} did not run as it was saved; save it again with "
                                "'corpus add', or remove it",
                                paths.front()));
}

void name_damaged_case(Session& session, const std::string& path, const std::string& reason) {
  session.console().warn("skipping " + reason);
  session.add_to_list("damaged_cases", path);
}

void replay_corpus(Session& session, Runner& runner) {
  const std::string& corpus = session.settings().corpus_folder;
  if (corpus.empty()) return;
  const std::string& target = runner.target().name;
  std::vector<std::string> failed_tests;
  for (const std::string& file : case_files_in(fs::path(corpus) / target)) {
    const std::string path = short_path(file);
    if (!replay_file(session, runner, path) && is_regression_test(path)) failed_tests.push_back(path);
  }
  flag_regression_tests(session, target, failed_tests);
}

void name_orphaned_cases(Session& session, const std::string& folder, bool needs_all) {
  const Targets targets = all_targets();
  std::set<std::string> orphaned;
  std::vector<std::string> loose;
  std::error_code missing;
  for (const auto& entry : fs::directory_iterator(folder, missing)) {
    if (!entry.is_directory(missing)) {
      if (entry.path().extension() == kCaseExtension) loose.push_back(entry.path());
    } else if (std::ranges::count(targets, entry.path().filename().string(), &Property::name) == 0) {
      orphaned.insert(short_path(entry.path()));
    }
  }
  for (const std::string& path : orphaned) {
    try {
      const std::vector<std::string> cases = case_files_in(path);
      name_orphans(session, cases, needs_all,
                   fmt::format("{} is stale, with {}: this program has no such target", path,
                               counted(cases.size(), "case")));
    } catch (const Refusal& unreadable) {
      session.console().warn(unreadable.what());
    }
  }
  name_orphans(session, loose, true,
               fmt::format("leaving out {} in {}: a corpus has its cases in a folder for each target",
                           counted(loose.size(), "case"), short_path(folder)));
}

}  // namespace warpfuzz
