#include "harness/corpus/target_corpus.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "device/control.hpp"
#include "harness/replay/gpu_replay.hpp"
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
  const auto models = device::device_models();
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

TargetCorpus::TargetCorpus(Session& session, const Property& target, std::vector<CorpusCase> cases)
    : session_(session), target_(target), cases_(std::move(cases)), candidates_(cases_.size()) {
  // A worker keeps one model.
  std::ranges::stable_sort(cases_, {}, &CorpusCase::device);
}

Runner TargetCorpus::make_runner() {
  return {session_.settings(), target_, [this] {
            session_.console().show_progress([&] {
              return fmt::format("{}: {} run", target_.name, counted(session_.total().cases, "case"));
            });
          }};
}

void TargetCorpus::judge(bool edges_only) {
  Runner runner = make_runner();
  for (size_t position = 0; position < cases_.size(); ++position) judge_case(runner, position, edges_only);
}

void TargetCorpus::judge_case(Runner& runner, size_t position, bool edges_only) {
  CorpusCase& entry = cases_[position];
  const CaseFile saved = load_case(entry.path);
  if (withhold(session_, {entry.path, saved})) return;
  const auto run = [&] {
    return runner.run({.choices = saved.choices}, entry.device, {.request = {.expected = saved.digest}});
  };
  Outcome outcome = run();
  entry.new_lines = outcome.new_lines;
  // A worker's first case also covers what is done once, which any other would do in its place.
  if (runner.was_fresh() && outcome.findings.empty() && outcome.report.status == CaseStatus::Ran)
    outcome = run();
  session_.flag_killed_worker(target_.name, outcome);
  entry.verdict = judge_saved_case(saved, outcome);
  entry.is_clean =
      entry.verdict == Verdict::Passes || (entry.verdict == Verdict::Rejected && outcome.findings.empty());
  if (entry.verdict != Verdict::Stale && !outcome.findings.empty()) {
    publish(entry, outcome);
  } else if (!entry.is_clean) {
    name_if_unchecked(session_, entry.path, entry.verdict);
  } else {
    candidates_[position] = {
        features_on(entry.device, std::move(outcome.features), edges_only),
        case_to_text(saved).size() + outcome.report.warp_instructions / kInstructionsPerByte};
  }
  session_.count(target_.name, outcome.report);
}

/// The regression test of a planted defect is meant to fail.
void TargetCorpus::publish(const CorpusCase& entry, const Outcome& outcome) {
  if (entry.is_regression && is_planted(target_)) return;
  Runner runner = make_runner();
  Triage(session_, runner, outcome, entry.device, entry.path).finish();
}

void TargetCorpus::choose(bool keep_corpus) {
  for (size_t i = 0; i < cases_.size(); ++i) {
    const CorpusCase& entry = cases_[i];
    candidates_[i].pinned = entry.is_clean && (entry.is_regression || (keep_corpus && entry.in_corpus));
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
void TargetCorpus::keep_lines() {
  for (CorpusCase& entry : cases_) {
    if (!entry.is_clean || entry.new_lines.empty()) continue;
    const uint64_t before = lines_.reached();
    lines_.merge(entry.new_lines);
    entry.needed = entry.needed || lines_.reached() > before;
  }
}

}  // namespace warpfuzz
