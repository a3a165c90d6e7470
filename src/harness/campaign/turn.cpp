#include "harness/campaign/turn.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/replay/verdict.hpp"
#include "harness/triage/triage.hpp"
#include "support/random.hpp"

namespace warpfuzz {
namespace {

constexpr uint64_t kMutationsPerSeed = 3;
constexpr double kSecondsBetweenTallies = 0.25;
constexpr double kSecondsBetweenLooks = 2;
/// On a slow file system, looking for new files takes no more than this part of the time.
constexpr double kShareForLooking = 0.005;
/// A case with a new edge is worth this many cases that only run an edge more or less often.
constexpr double kGainOfNewEdge = 4;
/// The emulator keeps up about this rate on the kernels that suit it least.
constexpr double kSlowestInstructionsPerSecond = 5e6;

/// A `Turn` is one job's time on one search. The worker mutates on its own, and stops only after a seed, a
/// finding or new coverage, so the supervisor costs little and jobs seldom meet at a lock.
class Turn {
 public:
  Turn(const TurnContext& context, TargetSearch& search, const TimeSlice& slice)
      : context_(context), session_(context.session), search_(search), slice_(slice) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() { hand_in_tally(); }

  TurnResult run() {
    look_around();
    for (uint64_t restarts = 0; !context_.must_stop() && (restarts == 0 || !is_over()); ++restarts)
      fuzz_with_new_worker(restarts);
    return {{gain_, seconds()}, warm_up_seconds_};
  }

 private:
  double seconds() const { return age_.seconds(); }
  bool is_over() const {
    return (seconds() >= slice_.seconds && !loose_seed_ && !search_.pool.has_untried_regression_tests()) ||
           context_.must_stop();
  }
  Runner make_runner() const { return {session_.settings(), search_.target, context_.require_time}; }

  void look_around() {
    const double before = seconds();
    search_.pool.look_for_files();
    next_look_ = seconds() + std::max(kSecondsBetweenLooks, (seconds() - before) / kShareForLooking);
    Runner runner = make_runner();
    search_.earlier.catch_up(runner);
  }

  void fuzz_with_new_worker(uint64_t restarts) {
    const SessionSettings& settings = session_.settings();
    const double begun = seconds();
    Worker worker(settings.program, search_.target.name, search_.device, settings.execution);
    Random random(session_.seed_for(
        fmt::format("{} {} {} {}", search_.target.name, search_.device, slice_.number, restarts)));
    prepare(worker.shared(), random);
    // If workers keep dying, running every seed first would leave no time for anything else.
    bool warming_up = restarts == 0;
    do {
      const bool mixes = !warming_up || seconds() > slice_.seconds / 2;
      const std::optional<Seed> seed = next_seed(mixes);
      if (warming_up) warm_up_seconds_ = seconds() - begun;
      warming_up = warming_up && seed;
      step(worker, seed);
      if (seconds() >= next_look_) look_around();
    } while (worker.is_usable() && !is_over() && generation_ == search_.pool.generation());
  }

  /// The backlog is shuffled, since the worker may not get through all of it.
  void prepare(SharedState& shared, Random& random) {
    // To libFuzzer a seed of zero means the clock.
    shared.fuzz.seed = static_cast<uint32_t>(1 + random.below(INT32_MAX));
    generation_ = search_.pool.generation();
    search_.pool.exchange_coverage(shared.seen, generation_);
    backlog_ = search_.pool.kept(news_cursor_);
    for (size_t i = backlog_.size(); i > 1; --i) std::swap(backlog_[i - 1], backlog_[random.below(i)]);
  }

  /// Untried files go first: until they have run, what they cover would pass for new and be saved again.
  std::optional<Seed> next_seed(bool mixes) {
    if (loose_seed_) return std::exchange(loose_seed_, std::nullopt);
    if (std::optional<Seed> seed = search_.pool.take_untried()) return seed;
    if (!search_.tried_simplest.exchange(true)) return Seed{.id = kNoFile};
    for (const SeedId id : search_.pool.news(news_cursor_)) {
      if (id != own_latest_) backlog_.push_back(id);
    }
    if (mixes && ran_seed_) return std::nullopt;
    while (!backlog_.empty()) {
      const SeedId id = backlog_.back();
      backlog_.pop_back();
      if (std::optional<Seed> seed = search_.pool.load_kept(id)) return seed;
    }
    return std::nullopt;
  }

  void step(Worker& worker, const std::optional<Seed>& seed) {
    SharedState& shared = worker.shared();
    shared.report_next_case = false;
    shared.fuzz.cases_to_report = seed ? 1 : backlog_.empty() ? UINT64_MAX : kMutationsPerSeed;
    shared.request = {.expected = seed && seed->untried ? seed->saved.digest : std::nullopt,
                      .budget_limit = search_.hangs.budget_limit()};
    const Supervision supervision = {
        search_.hangs.timeout_seconds(session_.settings().timeout_seconds), [&] { on_tick(shared); }, false,
        [&](const Finding& finding) { return session_.accepts(finding, search_.target.name); },
        context_.slow_cases.limit_for(search_)};
    shared.fuzz.cost_ceiling =
        std::min(supervision.slow_seconds * kSlowestInstructionsPerSecond, FuzzRequest{}.cost_ceiling);
    Outcome outcome = worker.fuzz(seed ? encode_script({.choices = seed->saved.choices}) : "", supervision);
    ran_seed_ = seed.has_value();
    search_.hangs.note_costs(shared.peak_costs);
    const Novelty novelty =
        outcome.report.new_coverage ? search_.pool.exchange_coverage(shared.seen, generation_) : Novelty{};
    if (novelty.edges > 0) record_edges();
    const bool killed = outcome.was_slow || (!worker.is_usable() && !outcome.report.retiring);
    const bool has_file = seed && seed->id != kNoFile && settle(*seed, outcome, novelty, killed);
    if (novelty.features > 0 && !has_file) keep(outcome, novelty, !seed);
    // A slow case gets its verdict elsewhere.
    if (seed && seed->is_regression_test && outcome.report.status != CaseStatus::Ran && !outcome.was_slow)
      search_.pool.note_failed_test(seed->path);
    triage(std::move(outcome), supervision.slow_seconds);
  }

  /// Most edges come in the first moments, between two of the campaign's own updates.
  void record_edges() {
    const uint64_t edges = search_.pool.size().edges;
    session_.records().update(search_.target.name, [&](TargetRecord& record) {
      record.counts["edges"] = std::max(count_named(record.counts, "edges"), edges);
    });
  }

  void on_tick(SharedState& shared) {
    tally_.launches += shared.quiet_launches.exchange(0);
    tally_.sampling += shared.quiet_sampling.take();
    for (const bool are_fresh : {false, true}) {
      auto& by_status = shared.quiet_cases[are_fresh ? 1 : 0];
      for (size_t status = 0; status < by_status.size(); ++status)
        tally_.count(static_cast<CaseStatus>(status), are_fresh, by_status[status].exchange(0));
    }
    if (seconds() >= tallied_seconds_ + kSecondsBetweenTallies) hand_in_tally();
    if (is_over() || seconds() >= next_look_ || search_.pool.has_news(news_cursor_))
      shared.report_next_case = true;
    context_.require_time();
  }

  void hand_in_tally() {
    tally_.seconds = seconds() - tallied_seconds_;
    tallied_seconds_ += tally_.seconds;
    session_.add_tally(search_.target.name, std::exchange(tally_, {}));
  }

  /// Says whether the seed's file holds the case that ran. The choices of a stale one still make a place to
  /// start.
  bool settle(const Seed& seed, Outcome& outcome, const Novelty& novelty, bool killed) {
    const bool ended_as_stale = outcome.report.status == CaseStatus::Stale;
    if (seed.untried && judge_saved_case(seed.saved, outcome) == Verdict::Stale) {
      name_if_unchecked(session_, seed.path, Verdict::Stale);
      search_.pool.settle(seed.id, SeedWorth::Unusable);
      if (ended_as_stale) loose_seed_ = {.id = kNoFile, .saved = seed.saved};
      return false;
    }
    if (killed) search_.pool.settle(seed.id, SeedWorth::Unusable);
    if (!killed && seed.untried)
      search_.pool.settle(seed.id, novelty.features > 0 ? SeedWorth::Kept : SeedWorth::Spare);
    own_latest_ = seed.id;
    return true;
  }

  /// A gain late in the turn says more of what the search still yields than an early one.
  void keep(const Outcome& outcome, const Novelty& novelty, bool is_mutation) {
    const CaseFile found = make_runner().case_of(outcome, search_.device);
    own_latest_ = search_.pool.add(found, !outcome.findings.empty(), novelty).value_or(kNoFile);
    const double lateness = std::min(seconds() / slice_.seconds, 1.0);
    if (is_mutation) gain_ += 2 * lateness * (novelty.edges > 0 ? kGainOfNewEdge : 1);
  }

  void triage(Outcome outcome, double slow_seconds) {
    Runner runner = make_runner();
    session_.observe(search_.target.name, outcome);
    search_.hangs.remove_from(outcome);
    if (exhausted_budget(outcome))
      outcome = runner.retry_with_larger_budget(outcome.choices, search_.device, slow_seconds);
    search_.hangs.learn(outcome.findings);
    if (outcome.was_slow) {
      hand_in_tally();
      context_.slow_cases.set_aside(search_, outcome, slow_seconds);
    } else {
      tally_.count(outcome.report.status, outcome.report.is_fresh);
    }
    tally_.launches += outcome.report.launches;
    tally_.sampling += outcome.report.sampling;
    tally_.recycled_workers += outcome.report.retiring ? 1 : 0;
    if (!outcome.findings.empty()) Triage(session_, runner, outcome, search_.device).finish();
  }

  static constexpr SeedId kNoFile = SIZE_MAX;

  const TurnContext& context_;
  Session& session_;
  TargetSearch& search_;
  TimeSlice slice_;
  Stopwatch age_;
  double next_look_ = 0;
  double gain_ = 0;
  double warm_up_seconds_ = 0;
  Tally tally_;
  double tallied_seconds_ = 0;

  std::vector<SeedId> backlog_;  ///< This holds the kept cases that the worker has yet to run.
  size_t news_cursor_ = 0;
  uint64_t generation_ = 0;         ///< This is the pool's generation when the worker started.
  SeedId own_latest_ = kNoFile;     ///< The worker has run it already.
  std::optional<Seed> loose_seed_;  ///< It runs next.
  bool ran_seed_ = false;
};

}  // namespace

TurnResult take_turn(const TurnContext& context, TargetSearch& search, const TimeSlice& slice) {
  return Turn(context, search, slice).run();
}

}  // namespace warpfuzz
