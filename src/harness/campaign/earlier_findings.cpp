#include "harness/campaign/earlier_findings.hpp"

#include <fmt/core.h>

#include <utility>

#include "harness/replay/gpu_replay.hpp"
#include "harness/replay/verdict.hpp"
#include "harness/triage/triage.hpp"

namespace warpfuzz {

EarlierFindings::EarlierFindings(Session& session, const Property& target, bool resume)
    : session_(session),
      target_(target),
      resume_(resume),
      findings_(session, under_out(session, "findings"), target.name) {}

void EarlierFindings::catch_up(Runner& runner) {
  const std::lock_guard lock(mutex_);
  const bool is_first = !std::exchange(has_looked_, true);
  if (is_first && !resume_) {
    findings_.new_files();
    return;
  }
  for (const LoadedCase& loaded : load_new(findings_)) {
    shrunk_.insert(loaded.saved.signature);
    if (!has_met(loaded)) replay_case(session_, runner, loaded, false);
  }
  if (!is_first) return;
  FolderWatch originals(session_, under_out(session_, "originals"), target_.name);
  for (const LoadedCase& loaded : load_new(originals)) {
    if (!shrunk_.contains(loaded.saved.signature) && !has_met(loaded)) finish_shrinking(runner, loaded);
  }
}

std::vector<LoadedCase> EarlierFindings::load_new(FolderWatch& watch) {
  std::vector<LoadedCase> cases;
  for (const std::string& path : watch.new_files()) {
    try {
      LoadedCase loaded = {path, load_case(path)};
      if (const std::string reason = why_unrunnable(loaded.saved); !reason.empty())
        throw Refusal(fmt::format("{}, which is stale: {}", path, reason));
      loaded.saved.device = own_device(loaded.saved);
      cases.push_back(std::move(loaded));
    } catch (const NewerFormat& refusal) {
      session_.add_error(target_.name, refusal.what());
    } catch (const Refusal& refusal) {
      session_.console().warn(fmt::format("skipping {}", refusal.what()));
    }
  }
  return cases;
}

bool EarlierFindings::has_met(const LoadedCase& loaded) {
  return session_.has_met(target_.name, loaded.saved.signature);
}

void EarlierFindings::finish_shrinking(Runner& runner, const LoadedCase& original) {
  if (withhold(session_, original)) return;
  const std::string& device = session_.device_for(original.saved);
  const Outcome outcome = runner.run({.choices = original.saved.choices}, device, {.fresh_worker = true});
  session_.count(target_.name, outcome.report);
  session_.observe(target_.name, outcome);
  Triage(session_, runner, outcome, device).finish();
}

}  // namespace warpfuzz
