#include "harness/corpus/regressions.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/replay/replay.hpp"
#include "harness/replay/verdict.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/session/targets.hpp"
#include "harness/workers/gpu_rules.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr std::string_view kRegressionPrefix = "regression-";

Targets homes_of(const CaseFile& saved, const std::string& only_target) {
  if (!only_target.empty()) return {&target_named(only_target)};
  const std::string correct = saved.target.substr(0, saved.target.find('+'));
  Targets homes = all_targets();
  std::erase_if(homes,
                [&](const Property* home) { return home->name != saved.target && home->name != correct; });
  return homes;
}

/// Returns the signature that the case was saved for if a finding has it, and otherwise that of the first
/// finding. The result is empty if the case passed.
std::string signature_among(const std::vector<Finding>& findings, const std::string& wanted) {
  SourceLines sources;
  for (const Finding& finding : findings) {
    std::string signature = signature_of(finding, sources);
    if (starts_signature(wanted, signature)) return signature;
  }
  return findings.empty() ? "" : signature_of(findings[0], sources);
}

void add_test(Session& session, const LoadedCase& loaded, const Property& home) {
  CaseFile saved = loaded.saved;
  saved.target = home.name;
  saved.device = session.device_for(loaded.saved);
  if (const std::string reason = why_unrunnable(saved); !reason.empty()) throw Refusal(reason);
  if (is_withheld(session.settings().execution, saved)) throw Refusal(std::string(kWithheldReason));
  Runner runner(session.settings(), home, [] {});
  Outcome outcome = runner.run({.seed = loaded.seed, .choices = saved.choices}, saved.device,
                               {.request = {.describe = true, .expected = saved.digest}});
  const Verdict verdict = judge_saved_case(saved, outcome);
  session.count(home.name, outcome.report);
  if (verdict == Verdict::Stale || (verdict != Verdict::Passes && outcome.findings.empty()))
    throw Refusal("it " + why_unchecked(verdict));

  CaseFile test = runner.case_of(outcome, saved.device);
  test.signature = signature_among(outcome.findings, saved.signature);
  if (test.signature.empty() && !saved.signature.empty())
    test.comments.insert(test.comments.begin(), "Guards against " + saved.signature);
  const std::string path =
      save_case(test, std::filesystem::path(session.settings().corpus_folder) / home.name, kRegressionPrefix);
  session.console().print(
      printable(fmt::format("added {}, which {}", short_path(path),
                            test.signature.empty() ? "passes" : "fails: " + test.signature)));
}

}  // namespace

bool has_regression_name(const std::string& path) {
  return std::filesystem::path(path).filename().string().starts_with(kRegressionPrefix);
}

void add_regression_tests(Session& session, const std::vector<std::string>& paths,
                          const std::string& only_target) {
  for (const LoadedCase& loaded : load_paths(paths)) {
    for (const Property* home : homes_of(loaded.saved, only_target)) {
      try {
        add_test(session, loaded, *home);
      } catch (const Refusal& refusal) {
        session.console().warn(
            fmt::format("cannot add {} to {}: {}", loaded.path, home->name, refusal.what()));
        session.add_error(home->name, "not every case was added");
      } catch (const Interrupted&) {
        return session.add_error(home->name, "interrupted");
      }
    }
  }
}

}  // namespace warpfuzz
