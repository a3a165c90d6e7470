#include "harness/campaign/slow_cases.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "harness/campaign/turn.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/session/jobs.hpp"
#include "harness/triage/triage.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr double kShareOfCampaign = 0.05;
constexpr double kLeastFirstLimit = 1;
constexpr double kMostFirstLimit = 10;
/// A search that has met one slow case will meet more, so those get only a few times what others need.
constexpr double kSlowFactor = 4;
constexpr double kLeastLimit = 0.1;
constexpr uint64_t kKeptForATarget = 10;
/// Once a target has a verdict, its other slow cases get no more than this part of the time.
constexpr double kShareForJudging = 0.25;

}  // namespace

SlowCases::SlowCases(Session& session, double campaign_seconds, std::function<void()> require_time)
    : session_(session),
      first_limit_(std::clamp(campaign_seconds * kShareOfCampaign, kLeastFirstLimit, kMostFirstLimit)),
      require_time_(std::move(require_time)),
      judge_([this] { judge_all(); }) {}

double SlowCases::limit_for(TargetSearch& search) {
  // A card has a watchdog of its own, and no room for another worker.
  if (session_.settings().execution.gpu) return Supervision{}.slow_seconds;
  const double usual = std::max(kSlowFactor * search.hangs.longest_seconds(), kLeastLimit);
  const std::lock_guard lock(mutex_);
  const Account& account = accounts_[&search.target];
  return account.set_aside == 0 || account.patience > 1 ? first_limit_ * account.patience
                                                        : std::min(usual, first_limit_);
}

void SlowCases::set_aside(TargetSearch& search, const Outcome& outcome, double seconds) {
  const std::string& target = search.target.name;
  const uint64_t completed = session_.tally_of(target).completed();
  Waiting slow = {&search, outcome.choices};
  std::unique_lock lock(mutex_);
  Account& account = accounts_[&search.target];
  const bool is_kept = ++account.set_aside <= kKeptForATarget;
  account.patience = account.set_aside > std::max<uint64_t>(completed, 1) ? 2 * account.patience : 1;
  const auto queued = std::ranges::count(waiting_, &search, &Waiting::search);
  lock.unlock();
  if (is_kept) {
    slow.path = save_case({.target = target, .device = search.device, .choices = slow.choices},
                          std::filesystem::path(session_.settings().out_folder) / "slow" / target);
    session_.console().warn(fmt::format("{}: a slow case was set aside after {}, and is saved as {}", target,
                                        duration_text(seconds), slow.path));
    session_.add_to_list("slow_cases", slow.path);
  }
  if (static_cast<uint64_t>(queued) >= kKeptForATarget) return session_.count(target, {CaseStatus::Skipped});
  lock.lock();
  waiting_.push_back(std::move(slow));
  changed_.notify_one();
}

void SlowCases::finish(bool waits) {
  stop(waits);
  for (const Waiting& waiting : waiting_) abandon(waiting);
}

void SlowCases::stop(bool waits) {
  std::unique_lock lock(mutex_);
  is_ending_ = true;
  waits_ = waits;
  changed_.notify_one();
  lock.unlock();
  if (judge_.joinable()) judge_.join();
}

void SlowCases::judge_all() {
  for (Waiting next; take(next);) {
    const Stopwatch stopwatch;
    judge(next);
    judging_seconds_ += stopwatch.seconds();
  }
}

/// The caller holds the lock.
bool SlowCases::is_wanted(const TargetSearch& search) {
  if (accounts_[&search.target].judged == 0) return waits_;
  return !is_ending_ && judging_seconds_ < kShareForJudging * session_.seconds();
}

bool SlowCases::take(Waiting& next) {
  for (std::unique_lock lock(mutex_);; changed_.wait_for(lock, std::chrono::seconds(1))) {
    const auto found =
        std::ranges::find_if(waiting_, [&](const Waiting& slow) { return is_wanted(*slow.search); });
    if (found != waiting_.end()) {
      next = std::move(*found);
      waiting_.erase(found);
      return true;
    }
    if (is_ending_) return false;
  }
}

void SlowCases::judge(const Waiting& waiting) {
  TargetSearch& search = *waiting.search;
  bool has_verdict = false;
  Runner runner(session_.settings(), search.target, [&] {
    require_time_();
    const std::lock_guard lock(mutex_);
    if (is_ending_ && !has_verdict && !is_wanted(search)) throw OutOfTime{};
  });
  const auto run = [&] {
    const Outcome outcome = runner.run({.choices = waiting.choices}, search.device);
    has_verdict = true;
    std::unique_lock lock(mutex_);
    ++accounts_[&search.target].judged;
    lock.unlock();
    search.hangs.learn(outcome.findings);
    session_.count(search.target.name, outcome.report);
    session_.observe(search.target.name, outcome);
    Triage(session_, runner, outcome, search.device).finish();
  };
  if (!run_until_stopped([&] { session_.attempt(search.target.name, run); }) && !has_verdict)
    abandon(waiting);
}

void SlowCases::abandon(const Waiting& waiting) {
  const Property& target = waiting.search->target;
  session_.count(target.name, {CaseStatus::Skipped});
  std::unique_lock lock(mutex_);
  if (accounts_[&target].judged > 0 || (!waits_ && !was_interrupted())) return;
  lock.unlock();
  session_.add_error(target.name,
                     fmt::format("the slow case {} had not ended when the campaign did, and may be a hang; "
                                 "'replay' runs it with the full limits",
                                 waiting.path));
}

}  // namespace warpfuzz
