#include "harness/campaign/campaign.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <thread>

#include "harness/campaign/lane.hpp"
#include "harness/campaign/liveness.hpp"
#include "harness/campaign/progress.hpp"
#include "harness/campaign/resume.hpp"
#include "harness/replay/corpus_replay.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/session/jobs.hpp"
#include "harness/session/search_verdict.hpp"
#include "support/drafts.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr std::chrono::milliseconds kBetweenUpdates(500);
/// Work that is under way when the time is up gets this much longer.
constexpr double kSecondsToFinish = 3;
/// For the cases of all targets that could not be saved.
constexpr uint64_t kUnsavedBytes = uint64_t{32} << 20;

/// A thread for each job takes turns, while the calling thread shows and records the progress.
class Campaign {
 public:
  Campaign(Session& session, const Targets& targets, const CampaignSettings& settings)
      : session_(session),
        targets_(targets),
        settings_(settings),
        shares_(make_lanes(), settings.jobs, settings.seconds),
        jobs_on_lane_(lanes_.size()),
        jobs_left_(settings.jobs),
        slow_cases_(session, settings.seconds, [this] { require_time(); }) {}

  void run() {
    record_progress();
    std::vector<std::jthread> jobs(settings_.jobs);
    for (std::jthread& job : jobs) job = std::jthread([this] { run_job(); });
    while (!wait_for_jobs()) show_progress(record_progress());
    slow_cases_.finish(!must_stop());
    for (Lane& lane : lanes_) flag_failed_tests(lane);
    for (const TargetProgress& progress : record_progress()) {
      judge(progress.target);
      session_.print_result(progress.target, ", corpus of " + with_commas(progress.search.corpus));
    }
  }

 private:
  std::vector<Stake> make_lanes() {
    std::vector<Stake> stakes;
    for (const Property* target : targets_) {
      const std::vector<std::string> devices = devices_of(*target, session_.settings().device);
      const auto parts = static_cast<double>(devices.size());
      const Yield earlier =
          settings_.yields.contains(target->name) ? settings_.yields.at(target->name) : Yield{};
      earlier_findings_.emplace_back(session_, *target, settings_.resume);
      for (const std::string& device : devices) {
        const PoolSettings pool = {settings_.resume, settings_.disk_cap / targets_.size(),
                                   kUnsavedBytes / targets_.size() / devices.size(), device == devices[0]};
        lanes_.emplace_back(session_, *target, device, pool, earlier_findings_.back());
        stakes.push_back({{earlier.gain / parts, earlier.seconds / parts}, 1 / parts});
      }
    }
    return stakes;
  }

  bool must_stop() { return was_interrupted() || has_its_answer(); }

  bool is_out_of_time() const { return age_.seconds() > settings_.seconds + kSecondsToFinish; }
  void require_time() const {
    if (is_out_of_time()) throw OutOfTime{};
  }

  /// With `--stop-at-first`, one finding answers for the whole campaign.
  bool has_its_answer() { return settings_.stop_at_first && session_.finding_count() > 0; }

  void flag_failed_tests(Lane& lane) {
    if (!has_its_answer()) flag_regression_tests(session_, lane.target.name, lane.pool.failed_tests());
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
    while (const std::optional<Grant> grant = begin_turn()) {
      Lane& lane = lanes_[grant->lane];
      try {
        end_turn(*grant, take_turn(context, lane, *grant));
      } catch (const Interrupted&) {
        end_turn(*grant, std::nullopt);
      } catch (const OutOfTime&) {
        end_turn(*grant, std::nullopt);
      } catch (const std::exception& error) {
        drop(lane.target, error.what());
        end_turn(*grant, std::nullopt);
      }
    }
    const std::lock_guard lock(mutex_);
    --jobs_left_;
    job_ended_.notify_one();
  }

  std::optional<Grant> begin_turn() {
    if (must_stop() || is_out_of_time()) return std::nullopt;
    const std::lock_guard lock(mutex_);
    const std::optional<Grant> grant = shares_.next_turn(age_.seconds());
    if (grant) ++jobs_on_lane_[grant->lane];
    return grant;
  }

  void end_turn(const Grant& grant, const std::optional<TurnResult>& result) {
    const std::lock_guard lock(mutex_);
    --jobs_on_lane_[grant.lane];
    if (result) shares_.end_turn(grant, *result);
  }

  void drop(const Property& target, const std::string& reason) {
    session_.add_error(target.name, reason);
    const std::lock_guard lock(mutex_);
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      if (&lanes_[lane].target == &target) shares_.drop(lane);
    }
  }

  /// Whether all have ended.
  bool wait_for_jobs() {
    std::unique_lock lock(mutex_);
    return job_ended_.wait_for(lock, kBetweenUpdates, [this] { return jobs_left_ == 0; });
  }

  /// The lanes of a target share its files, and mostly its cases and edges.
  std::map<const Property*, SearchState> search_states() {
    std::map<const Property*, SearchState> states;
    for (Lane& lane : lanes_) {
      const PoolSize size = lane.pool.size();
      SearchState& state = states[&lane.target];
      state = {std::max(state.edges, size.edges), std::max(state.corpus, size.cases),
               std::max(state.disk_bytes, size.disk_bytes)};
    }
    const std::lock_guard lock(mutex_);
    const std::vector<double> shares = shares_.shares();
    for (size_t lane = 0; lane < lanes_.size(); ++lane) {
      SearchState& state = states[&lanes_[lane].target];
      state.jobs += jobs_on_lane_[lane];
      state.share += shares[lane];
      state.yield.gain += shares_.yield_of(lane).gain;
      state.yield.seconds += shares_.yield_of(lane).seconds;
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
  std::deque<Lane> lanes_;

  std::mutex mutex_;
  TimeShares shares_;
  std::vector<uint64_t> jobs_on_lane_;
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
  remove_abandoned_drafts(session.settings().out_folder);
  if (settings.resume) {
    name_orphaned_cases(session, session.settings().corpus_folder, covers_program(targets));
    name_orphaned_cases(session, std::filesystem::path(session.settings().out_folder) / kPassingCases, false);
  }
  session.limit_time(settings.seconds);
  Campaign(session, targets, settings).run();
  name_unlaunched_kernels(session, targets);
}

}  // namespace warpfuzz
