#include "harness/corpus/shelf.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "device/control.hpp"
#include "harness/replay/gpu_replay.hpp"
#include "harness/replay/staleness.hpp"
#include "harness/session/targets.hpp"
#include "harness/triage/triage.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// A kilobyte in the corpus weighs about as much as a millisecond of replaying. Instructions stand for time,
/// so that every machine makes the same choice.
constexpr uint64_t kInstructionsPerByte = 32;

/// Each device model has features of its own.
std::vector<Feature> features_on(const std::string& device, std::vector<Feature> features, bool edges_only) {
  const auto models = runtime::device_models();
  const auto model =
      static_cast<Feature>(std::ranges::find(models, device, &DeviceModel::name) - models.begin());
  for (Feature& feature : features) {
    if (edges_only) feature -= feature % kRangesPerEdge;
    feature += model * Feature{Coverage::kEdgeCount} * kRangesPerEdge;
  }
  features.erase(std::unique(features.begin(), features.end()), features.end());
  return features;
}

}  // namespace

Shelf::Shelf(Session& session, const Property& target, std::vector<ShelvedCase> cases)
    : session_(session), target_(target), cases_(std::move(cases)), candidates_(cases_.size()) {
  // A worker keeps one model.
  std::ranges::stable_sort(cases_, {}, &ShelvedCase::device);
}

Runner Shelf::make_runner() {
  return {session_.settings(), target_, [this] {
            session_.console().show_progress([&] {
              return fmt::format("{}: {} run", target_.name, counted(session_.total().cases, "case"));
            });
          }};
}

void Shelf::judge(bool edges_only) {
  Runner runner = make_runner();
  for (size_t position = 0; position < cases_.size(); ++position) judge_case(runner, position, edges_only);
}

void Shelf::judge_case(Runner& runner, size_t position, bool edges_only) {
  ShelvedCase& shelved = cases_[position];
  const CaseFile saved = load_case(shelved.path);
  if (withhold(session_, {shelved.path, saved})) return;
  const auto run = [&] {
    return runner.run({.choices = saved.choices}, shelved.device, {.request = {.expected = saved.digest}});
  };
  Outcome outcome = run();
  shelved.new_lines = outcome.new_lines;
  // A worker's first case also covers what is done once, which any other would do in its place.
  if (runner.was_fresh() && outcome.findings.empty() && outcome.report.status == CaseStatus::Ran)
    outcome = run();
  if (is_stale(saved, outcome)) {
    outcome.report.status = CaseStatus::Stale;
    shelved.verdict = Verdict::Stale;
    session_.console().warn(fmt::format("{} is stale: {}", shelved.path, kChangedInput));
  } else if (!outcome.findings.empty()) {
    shelved.verdict = Verdict::Fails;
    publish(shelved, outcome);
  } else if (outcome.report.status == CaseStatus::Skipped) {
    session_.console().warn(fmt::format("{} was skipped: {}", shelved.path, kSkippedReason));
  } else {
    shelved.verdict = Verdict::Passes;
    candidates_[position] = {
        features_on(shelved.device, std::move(outcome.features), edges_only),
        case_to_text(saved).size() + outcome.report.warp_instructions / kInstructionsPerByte};
  }
  session_.count(target_.name, outcome.report);
}

/// The regression test of a planted defect is meant to fail.
void Shelf::publish(const ShelvedCase& shelved, const Outcome& outcome) {
  if (shelved.is_regression && is_planted(target_)) return;
  Runner runner = make_runner();
  Triage(session_, runner, outcome, shelved.device, shelved.path).finish();
}

void Shelf::choose(bool keep_corpus) {
  for (size_t i = 0; i < cases_.size(); ++i) {
    const ShelvedCase& shelved = cases_[i];
    candidates_[i].pinned =
        shelved.verdict == Verdict::Passes && (shelved.is_regression || (keep_corpus && shelved.in_corpus));
  }
  const std::vector<bool> chosen = choose_cover(candidates_);
  Runner runner = make_runner();
  for (size_t i = 0; i < cases_.size(); ++i) {
    cases_[i].needed = chosen[i];
    if (chosen[i]) runner.run({.choices = load_case(cases_[i].path).choices}, cases_[i].device);
  }
  lines_ = runner.lines();
  keep_lines();
}

/// Edges are told apart by a hash, and a predicated line has no edge at all, so the cover may miss a line.
void Shelf::keep_lines() {
  for (ShelvedCase& shelved : cases_) {
    if (shelved.verdict != Verdict::Passes || shelved.new_lines.empty()) continue;
    const uint64_t before = lines_.reached();
    lines_.merge(shelved.new_lines);
    shelved.needed = shelved.needed || lines_.reached() > before;
  }
}

}  // namespace warpfuzz
