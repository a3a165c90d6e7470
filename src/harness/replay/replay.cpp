#include "harness/replay/replay.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "harness/replay/gpu_replay.hpp"
#include "harness/replay/verdict.hpp"
#include "harness/session/targets.hpp"
#include "harness/triage/triage.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// Its choices still make some input, which may well still fail. That is a new case, and is shrunk and saved.
CaseStatus replay_stale(Session& session, Runner& runner, const LoadedCase& loaded,
                        const std::string& device) {
  const Outcome outcome = runner.run({.seed = loaded.seed, .choices = loaded.saved.choices}, device);
  session.add_tally(runner.target().name,
                    {.launches = outcome.report.launches, .sampling = outcome.report.sampling});
  session.observe(runner.target().name, outcome);
  Triage(session, runner, outcome, device).finish();
  return CaseStatus::Stale;
}

void replay_target(Session& session, const Property& target, const std::vector<LoadedCase>& cases) {
  size_t position = 0;
  Runner runner(session.settings(), target, [&] {
    session.console().show_progress([&] { return fmt::format("replaying {}", cases[position].path); });
  });
  for (; position < cases.size(); ++position) {
    if (cases[position].saved.target != target.name) continue;
    const CaseStatus status = replay_case(session, runner, cases[position], true);
    if (status != CaseStatus::Ran) session.add_error(target.name, "not every case could be replayed");
  }
  session.add_lines(target.name, runner.lines());
}

/// Loads cases as `load_paths` does, but refuses only if nothing is left to run. Otherwise it names the bad
/// files and adds them to `damaged`.
std::vector<LoadedCase> load_readable(Session& session, const std::vector<std::string>& paths,
                                      const Family& family, std::vector<std::string>& damaged) {
  std::vector<LoadedCase> cases;
  std::vector<std::string> reasons;
  const auto attempt = [&](const std::string& path, const auto& read) {
    try {
      read();
    } catch (const Refusal& error) {
      damaged.push_back(path);
      reasons.emplace_back(error.what());
    }
  };
  for (const std::string& path : paths) {
    attempt(path, [&] {
      for (const std::string& file : case_paths_at(path))
        attempt(file, [&] { cases.push_back(load_runnable(file, family)); });
    });
  }
  for (const std::string& reason : reasons) {
    if (cases.empty() && &reason == &reasons.back()) throw Refusal(reason);
    session.console().warn(reason);
  }
  return cases;
}

}  // namespace

std::vector<LoadedCase> load_paths(const std::vector<std::string>& paths) {
  std::vector<LoadedCase> cases;
  for (const std::string& path : paths) {
    for (const std::string& file : case_paths_at(path)) cases.push_back(load_runnable(file));
  }
  return cases;
}

bool has_lost_its_model(Session& session, const Property& target, const LoadedCase& loaded) {
  const std::string reason = session.settings().device.empty() ? why_unlisted(target, loaded.saved) : "";
  if (reason.empty()) return false;
  session.console().warn(fmt::format("{} is stale: {}", loaded.path, reason));
  session.count(target.name, {CaseStatus::Stale});
  return true;
}

CaseStatus replay_case(Session& session, Runner& runner, const LoadedCase& loaded, bool echo_output) {
  const CaseFile& saved = loaded.saved;
  if (withhold(session, loaded)) return CaseStatus::Skipped;
  if (has_lost_its_model(session, runner.target(), loaded))
    return replay_stale(session, runner, loaded, devices_of(runner.target(), "").front());
  const Stopwatch stopwatch;
  const std::string& device = session.device_for(saved);
  Outcome outcome = runner.run({.seed = loaded.seed, .choices = saved.choices}, device,
                               {.request = {.describe = true, .expected = saved.digest},
                                .fresh_worker = loaded.is_artefact || !saved.signature.empty(),
                                .echo_output = echo_output});
  name_if_unchecked(session, loaded.path, judge_saved_case(saved, outcome));
  if (outcome.report.status == CaseStatus::Stale) {
    session.observe(runner.target().name, outcome);
    session.count(runner.target().name, {CaseStatus::Stale});
    return replay_stale(session, runner, loaded, device);
  }
  if (session.settings().execution.gpu) {
    const double seconds = stopwatch.seconds();
    if (!saved.signature.empty()) outcome = or_at_other_end(runner, device, std::move(outcome));
    if (echo_output) tell_gpu_verdict(session, loaded, outcome, seconds);
  }
  for (const std::string& download : outcome.downloads)
    session.console().print(printable(fmt::format("download {} {}", loaded.path, download)));
  session.count(runner.target().name, outcome.report);
  session.observe(runner.target().name, outcome);
  session.note_replay(loaded.path, saved, device, outcome);
  Triage(session, runner, outcome, device, loaded.path).finish();
  return outcome.report.status;
}

std::vector<std::string> replay_paths(Session& session, const std::vector<std::string>& paths,
                                      const Family& family) {
  const Targets targets = all_targets();
  std::vector<std::string> damaged;
  const std::vector<LoadedCase> cases = load_readable(session, paths, family, damaged);
  for (const Property* target : targets) {
    if (std::ranges::none_of(cases,
                             [&](const LoadedCase& loaded) { return loaded.saved.target == target->name; }))
      continue;
    session.test_target(target->name, [&] { replay_target(session, *target, cases); });
  }
  return damaged;
}

}  // namespace warpfuzz
