#include "harness/minimize/case_set.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <filesystem>
#include <optional>
#include <tuple>

#include "harness/replay/gpu_replay.hpp"
#include "harness/replay/replay.hpp"
#include "harness/session/jobs.hpp"
#include "harness/session/targets.hpp"
#include "reports/signature.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

/// Costs are counted in warp instructions.
constexpr uint64_t kCostOfAChoice = 1000;
constexpr uint64_t kCostOfAFlakyCase = uint64_t{1} << 40;
/// A slow case that passes gets fewer attempts.
constexpr double kSecondsForAnAttempt = 0.25;

bool has_passed(const Outcome& outcome) {
  return outcome.findings.empty() && outcome.report.status == CaseStatus::Ran;
}

bool once_failed(const LoadedCase& loaded) { return loaded.is_artefact || !loaded.saved.signature.empty(); }

/// Says whether this run would see the kind of finding that the case was saved for.
bool is_tested(const CaseFile& saved, const ExecutionSettings& settings) {
  const std::optional<FindingKind> kind = kind_in_signature(saved.signature);
  const CheckConfiguration now = {settings.gpu.has_value(), settings.checks,
                                  settings.report_same_value_stores, settings.gpus};
  return !kind || could_show(*kind, presumed_configuration(*kind, now), now);
}

auto rank_of(const CaseEntry& entry, size_t position) {
  return std::tuple(entry.marks[position].relation.standing, entry.cost, &entry);
}

}  // namespace

ReportedFinding Exemplar::details() const {
  ReportedFinding details = details_of(finding(), example.outcome, example.device);
  details.case_path = entry->path;
  if (!is_solid(entry->rate)) details.flaky = entry->rate;
  return details;
}

CaseSet::CaseSet(Session& session, const std::vector<std::string>& paths, CaseSetSettings settings,
                 const std::function<void()>& on_tick)
    : session_(session), settings_(std::move(settings)) {
  list_files(paths);
  share_work(entries_.size(), settings_.jobs, [&](const TakeWork& take) {
    for (size_t number = 0; take(number); on_tick()) read(entries_[number]);
  });
}

/// A file that is given twice counts once.
void CaseSet::list_files(const std::vector<std::string>& paths) {
  std::set<std::filesystem::path> listed;
  for (const std::string& path : paths) {
    try {
      for (std::string& file : case_paths_at(path)) {
        std::error_code error;
        const std::filesystem::path real = std::filesystem::canonical(file, error);
        if (error || listed.insert(real).second) entries_.push_back({std::move(file)});
      }
    } catch (const Refusal& refusal) {
      session_.console().warn(refusal.what());
      entries_.push_back({path, Verdict::Damaged});
    }
  }
}

void CaseSet::read(CaseEntry& entry) {
  if (entry.verdict != Verdict::NotRun) return;
  try {
    const LoadedCase loaded = load_runnable(entry.path, settings_.family);
    entry.target = &target_named(loaded.saved.target);
    entry.device = session_.device_for(loaded.saved);
    if (has_lost_its_model(session_, *entry.target, loaded)) entry.verdict = Verdict::Stale;
    std::error_code error;
    const uintmax_t size = std::filesystem::file_size(entry.path, error);
    entry.cost = error ? 0 : size;
  } catch (const Refusal& refusal) {
    session_.console().warn(refusal.what());
    entry.verdict = Verdict::Damaged;
  }
}

/// If time runs out, every target has had its share, smallest files first. Turns grow eightfold, since each
/// starts workers.
std::vector<CaseEntry*> CaseSet::waiting_in_turns() {
  std::vector<CaseEntry*> waiting;
  for (CaseEntry& entry : entries_) {
    if (entry.verdict == Verdict::NotRun && entry.target != nullptr) waiting.push_back(&entry);
  }
  std::ranges::stable_sort(waiting, {}, &CaseEntry::cost);
  using WorkerKind = std::pair<std::string_view, std::string_view>;
  std::map<WorkerKind, size_t> dealt;
  std::multimap<std::pair<size_t, WorkerKind>, CaseEntry*> turns;
  for (CaseEntry* entry : waiting) {
    const WorkerKind kind = {entry->target->name, entry->device};
    turns.emplace(std::pair(std::bit_width(dealt[kind]++ / 2) / 3, kind), entry);
  }
  std::ranges::transform(turns, waiting.begin(), [](const auto& turn) { return turn.second; });
  return waiting;
}

void CaseSet::survey(const std::function<bool()>& may_start, const std::function<void()>& on_tick) {
  const std::vector<CaseEntry*> waiting = waiting_in_turns();
  share_work(waiting.size(), settings_.jobs, [&](const TakeWork& take) {
    std::optional<Runner> runner;
    SourceLines sources;
    for (size_t number = 0; may_start() && take(number); ++surveyed_) {
      CaseEntry& entry = *waiting[number];
      if (!runner || &runner->target() != entry.target)
        runner.emplace(session_.settings(), *entry.target, on_tick);
      if (!session_.attempt(entry.target->name, [&] { judge(entry, *runner, sources); }))
        entry.verdict = Verdict::Skipped;
    }
  });
}

void CaseSet::judge(CaseEntry& entry, Runner& runner, SourceLines& sources) {
  const Stopwatch stopwatch;
  const LoadedCase loaded = load_runnable(entry.path, settings_.family);
  const CaseFile& saved = loaded.saved;
  if (withhold(session_, loaded)) {
    entry.verdict = Verdict::Skipped;
    return;
  }
  Outcome outcome = run_until_it_fails(runner, entry, loaded, sources);
  const std::string& target = entry.target->name;
  const Verdict verdict = judge_saved_case(saved, outcome);
  if (verdict == Verdict::Stale) outcome = {.report = {CaseStatus::Stale}};
  session_.count(target, outcome.report);
  session_.observe(target, outcome);
  session_.note_replay(entry.path, saved, entry.device, outcome, entry.rate.attempts);
  session_.add_tally(target, {.seconds = stopwatch.seconds()});
  count_accepted(session_, target, outcome);
  entry.verdict = verdict;
  entry.was_saved_for_a_bug = once_failed(loaded) && is_tested(saved, session_.settings().execution);
  if (!outcome.findings.empty()) record(entry, outcome, sources);
}

Outcome CaseSet::run_until_it_fails(Runner& runner, CaseEntry& entry, const LoadedCase& loaded,
                                    SourceLines& sources) {
  const Stopwatch stopwatch;
  const Script script = {.seed = loaded.seed, .choices = loaded.saved.choices};
  Outcome outcome = run_first(runner, script, entry, loaded.saved, sources);
  entry.rate = {1, 1};
  uint32_t& attempts = entry.rate.attempts;
  for (; once_failed(loaded) && has_passed(outcome); ++attempts) {
    if (session_.settings().execution.gpu)
      outcome = or_at_other_end(runner, entry.device, std::move(outcome));
    const bool is_late = attempts > 1 && stopwatch.seconds() > settings_.attempts * kSecondsForAnAttempt;
    if (!has_passed(outcome) || attempts == settings_.attempts || is_late) break;
    outcome = runner.run(script, entry.device,
                         {.request = {.describe = true, .expected = loaded.saved.digest},
                          .fresh_worker = attempts == 1 && !runner.was_fresh()});
  }
  return outcome;
}

/// A hang takes the whole timeout, or eleven budgets, to show. Once one has, more cases of that hang get the
/// hasty limits.
Outcome CaseSet::run_first(Runner& runner, const Script& script, const CaseEntry& entry,
                           const CaseFile& saved, SourceLines& sources) {
  std::unique_lock lock(mutex_);
  const bool hasty = hanging_.contains(entry.target) &&
                     (saved.signature.empty() || kind_in_signature(saved.signature) == FindingKind::Hang);
  lock.unlock();
  const CaseRequest request = {.describe = true, .expected = saved.digest};
  Outcome outcome = runner.run(script, entry.device, {.request = request, .hasty = hasty});
  const auto hang = std::ranges::find_if(outcome.findings, is_slow_hang);
  if (!hasty || hang == outcome.findings.end()) return outcome;
  const Key key = {entry.target, identity_of(*hang, sources)};
  lock.lock();
  const bool is_known = exemplars_.contains(key);
  lock.unlock();
  if (!is_known) outcome = runner.run(script, entry.device, {.request = request});
  return outcome;
}

void CaseSet::record(CaseEntry& entry, const Outcome& outcome, SourceLines& sources) {
  entry.verdict = Verdict::Fails;
  entry.marks = marks_of(outcome.findings, sources);
  entry.cost += outcome.report.warp_instructions + kCostOfAChoice * outcome.choices.size() +
                (is_solid(entry.rate) ? 0 : kCostOfAFlakyCase);
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < entry.marks.size(); ++i) {
    if (is_slow_hang(outcome.findings[i])) hanging_.insert(entry.target);
    Exemplar& best = exemplars_[{entry.target, entry.marks[i].identity}];
    if (best.entry == nullptr || rank_of(entry, i) < rank_of(*best.entry, best.position))
      best = {&entry, {outcome, entry.device}, i};
  }
}

}  // namespace warpfuzz
