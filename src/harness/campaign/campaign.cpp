#include "harness/campaign/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <thread>

#include "harness/campaign/liveness.hpp"
#include "harness/campaign/progress.hpp"
#include "harness/campaign/resume.hpp"
#include "harness/campaign/turn.hpp"
#include "harness/replay/corpus_replay.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/session/jobs.hpp"
#include "harness/session/search_verdict.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "support/atomic_write.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr std::chrono::milliseconds kBetweenUpdates(500);
/// Work that is under way when the time is up gets this much longer.
constexpr double kSecondsToFinish = 3;
/// The cases that could not be saved may take this much memory, over all targets.
constexpr uint64_t kUnsavedBytes = uint64_t{32} << 20;

std::vector<std::string> save_examples(const Session& session, const std::string& target,
                                       const std::string& device) {
  std::vector<std::string> paths;
  for (Choices& choices : example_cases())
    paths.push_back(save_case({.target = target, .device = device, .choices = std::move(choices)},
                              std::filesystem::path(under_out(session, "given")) / target));
  return paths;
}

/// A thread for each job takes turns, while the calling thread shows and records the progress.
class Campaign {
 public:
  Campaign(Session& session, const Targets& targets, const CampaignSettings& settings)
      : session_(session),
        targets_(targets),
        settings_(settings),
        shares_(make_searches(), settings.jobs, settings.seconds),
        jobs_on_search_(searches_.size()),
        jobs_left_(settings.jobs),
        slow_cases_(session, settings.seconds, [this] { require_time(); }) {}

  void run() {
    record_progress();
    std::vector<std::jthread> jobs(settings_.jobs);
    for (std::jthread& job : jobs) job = std::jthread([this] { run_job(); });
    while (!wait_for_jobs()) show_progress(record_progress());
    slow_cases_.finish(!must_stop());
    for (TargetSearch& search : searches_) flag_failed_tests(search);
    for (const TargetProgress& progress : record_progress()) {
      judge(progress.target);
      session_.print_result(progress.target, ", corpus of " + with_commas(progress.search.corpus));
    }
  }

 private:
  std::vector<SearchWeight> make_searches() {
    std::vector<SearchWeight> weights;
    for (const Property* target : targets_) {
      const std::vector<std::string> devices = devices_of(*target, session_.settings().device);
      const auto parts = static_cast<double>(devices.size());
      const Yield earlier =
          settings_.yields.contains(target->name) ? settings_.yields.at(target->name) : Yield{};
      earlier_findings_.emplace_back(session_, *target, settings_.resume);
      const std::vector<std::string> examples = save_examples(session_, target->name, devices[0]);
      for (const std::string& device : devices) {
        const PoolSettings pool = {settings_.resume, settings_.disk_cap / targets_.size(),
                                   kUnsavedBytes / targets_.size() / devices.size(), device == devices[0],
                                   examples};
        searches_.emplace_back(session_, *target, device, pool, earlier_findings_.back());
        weights.push_back({{earlier.gain / parts, earlier.seconds / parts}, 1 / parts});
      }
    }
    return weights;
  }

  bool must_stop() { return was_interrupted() || has_its_answer(); }

  bool is_out_of_time() const { return age_.seconds() > settings_.seconds + kSecondsToFinish; }
  void require_time() const {
    if (is_out_of_time()) throw OutOfTime{};
  }

  /// With `--stop-at-first`, one finding answers for the whole campaign.
  bool has_its_answer() { return settings_.stop_at_first && session_.finding_count() > 0; }

  void flag_failed_tests(TargetSearch& search) {
    if (!has_its_answer()) flag_regression_tests(session_, search.target.name, search.pool.failed_tests());
  }

  void judge(const std::string& target) {
    if (has_its_answer()) return;
    if (session_.tally_of(target).cases == 0)
      session_.add_error(target, was_interrupted() ? "interrupted before its first case had ended"
                                                   : "no case ended within the --time");
    session_.require_tested(target);
    judge_search(session_, target);
  }

  void run_job() {
    const TurnContext context = {session_, slow_cases_, [this] { return must_stop(); },
                                 [this] { require_time(); }};
    while (const std::optional<TimeSlice> slice = begin_turn()) {
      TargetSearch& search = searches_[slice->search];
      std::optional<TurnResult> result;
      run_until_stopped([&] {
        if (!session_.attempt(search.target.name, [&] { result = take_turn(context, search, *slice); }))
          drop(search.target);
      });
      end_turn(*slice, result);
    }
    const std::lock_guard lock(mutex_);
    --jobs_left_;
    job_ended_.notify_one();
  }

  std::optional<TimeSlice> begin_turn() {
    if (must_stop() || is_out_of_time()) return std::nullopt;
    const std::lock_guard lock(mutex_);
    const std::optional<TimeSlice> slice = shares_.next_turn(age_.seconds());
    if (slice) ++jobs_on_search_[slice->search];
    return slice;
  }

  void end_turn(const TimeSlice& slice, const std::optional<TurnResult>& result) {
    const std::lock_guard lock(mutex_);
    --jobs_on_search_[slice.search];
    if (result) shares_.end_turn(slice, *result);
  }

  void drop(const Property& target) {
    const std::lock_guard lock(mutex_);
    for (size_t search = 0; search < searches_.size(); ++search) {
      if (&searches_[search].target == &target) shares_.drop(search);
    }
  }

  /// Says whether all have ended.
  bool wait_for_jobs() {
    std::unique_lock lock(mutex_);
    return job_ended_.wait_for(lock, kBetweenUpdates, [this] { return jobs_left_ == 0; });
  }

  /// The searches of a target share its files, and mostly its cases and edges.
  std::map<const Property*, SearchState> search_states() {
    std::map<const Property*, SearchState> states;
    for (TargetSearch& search : searches_) {
      const PoolSize size = search.pool.size();
      SearchState& state = states[&search.target];
      state = {std::max(state.edges, size.edges), std::max(state.corpus, size.cases),
               std::max(state.disk_bytes, size.disk_bytes)};
    }
    const std::lock_guard lock(mutex_);
    const std::vector<double> shares = shares_.shares();
    for (size_t search = 0; search < searches_.size(); ++search) {
      SearchState& state = states[&searches_[search].target];
      state.jobs += jobs_on_search_[search];
      state.share += shares[search];
      state.yield.gain += shares_.yield_of(search).gain;
      state.yield.seconds += shares_.yield_of(search).seconds;
    }
    return states;
  }

  /// This also shows other machines that the campaign is alive, even while every job is shrinking.
  std::vector<TargetProgress> record_progress() {
    const std::map<const Property*, SearchState> states = search_states();
    std::vector<TargetProgress> rows;
    for (const Property* target : targets_) {
      session_.records().update(target->name, [&](TargetRecord& record) {
        store(states.at(target), record);
        rows.push_back(progress_of(record));
      });
    }
    return rows;
  }

  void show_progress(const std::vector<TargetProgress>& rows) {
    const double seconds = age_.seconds();
    const uint64_t cases = session_.total().cases;
    uint64_t edges = 0;
    for (const TargetProgress& row : rows) edges += row.search.edges;
    const std::string line = fmt::format(
        "{} of {}: {} ({}/s), {}, {}{}", duration_text(seconds), duration_text(settings_.seconds),
        counted(cases, "case"), with_commas(static_cast<uint64_t>(static_cast<double>(cases) / seconds)),
        counted(session_.finding_count(), "finding"), counted(edges, "edge"),
        session_.is_shrinking() ? ", shrinking" : "");
    // Half of the screen is left for the findings above.
    const size_t table_rows = session_.console().progress_rows() / 2;
    session_.console().show_progress(
        [&] { return table_rows < 3 ? line : progress_table(rows, table_rows) + "\n" + line; });
  }

  Session& session_;
  const Targets& targets_;
  const CampaignSettings& settings_;
  Stopwatch age_;
  std::deque<EarlierFindings> earlier_findings_;
  std::deque<TargetSearch> searches_;

  std::mutex mutex_;
  TimeShares shares_;
  std::vector<uint64_t> jobs_on_search_;
  uint64_t jobs_left_;
  std::condition_variable job_ended_;
  SlowCases slow_cases_;
};

}  // namespace

void run_campaign(Session& session, const Targets& targets, const CampaignSettings& settings) {
  JsonFields extra = own_identity();
  extra.insert(extra.end(), {{"planned_seconds", settings.seconds}, {"jobs", settings.jobs}});
  session.records().set_extra(std::move(extra));
  for (const Property* target : targets) session.add_tally(target->name, {});
  remove_abandoned_temporaries(session.settings().out_folder);
  if (settings.resume) {
    name_orphaned_cases(session, session.settings().corpus_folder, covers_program(targets));
    name_orphaned_cases(session, std::filesystem::path(session.settings().out_folder) / kPassingCases, false);
  }
  session.limit_time(settings.seconds);
  Campaign(session, targets, settings).run();
  name_unlaunched_kernels(session, targets);
}

}  // namespace warpfuzz
