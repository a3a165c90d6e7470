#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "harness/workers/runner.hpp"

namespace warpfuzz {

struct TargetSearch;

/// `SlowCases` holds the cases that would stall a search. Each may still be a hang, so a thread of their own
/// runs them again with the full limits, beside the search. Any thread may call it.
class SlowCases {
 public:
  /// `require_time` throws `OutOfTime` once the campaign must end.
  SlowCases(Session& session, double campaign_seconds, std::function<void()> require_time);

  SlowCases(const SlowCases&) = delete;
  SlowCases& operator=(const SlowCases&) = delete;
  ~SlowCases() { stop(false); }

  /// Returns how long a case of the search may take before it is set aside.
  double limit_for(TargetSearch& search);
  /// Queues a slow case, and names and saves the first few of each target.
  void set_aside(TargetSearch& search, const Outcome& outcome, double seconds);

  /// Call this when the search has ended. With `waits`, a target's first verdict may take the time that is
  /// left. A case that has no verdict counts as skipped, and is its target's error if no slow case of the
  /// target has one.
  void finish(bool waits);

 private:
  struct Waiting {
    TargetSearch* search;
    Choices choices;
    std::string path;
  };
  struct Account {
    uint64_t set_aside = 0;
    uint64_t judged = 0;
    double patience = 1;  ///< It grows while slow cases are the rule.
  };

  void stop(bool waits);
  void judge_all();
  bool take(Waiting& next);
  bool is_wanted(const TargetSearch& search);
  void judge(const Waiting& waiting);
  void abandon(const Waiting& waiting);

  Session& session_;
  double first_limit_;
  std::function<void()> require_time_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<const Property*, Account> accounts_;
  std::deque<Waiting> waiting_;
  double judging_seconds_ = 0;
  bool is_ending_ = false;
  bool waits_ = true;
  std::thread judge_;
};

}  // namespace warpfuzz
