#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "drivers/runner.hpp"
#include "drivers/session.hpp"

namespace warpfuzz {

/// A stretch of fuzzing.
struct Turn {
  double seconds = 0;
  uint64_t number = 0;              ///< Counts the lane's turns.
  std::function<bool()> must_stop;  ///< Whether to end early.
  std::function<void()> on_tick;
};

/// The fuzzing of one target on one device model, with the corpus and coverage that its workers have built
/// up. Several threads may take turns on it at once.
class Lane {
 public:
  Lane(Session& session, const Property& target, std::string device, bool resume);

  /// Fuzzes, and triages each new finding. Throws a `Refusal` or `Interrupted`.
  void take_turn(const Turn& turn);

  const Property& target() const { return target_; }
  size_t corpus_size();

 private:
  std::string corpus_folder() const;
  void load_seeds();
  std::vector<std::string> start_fuzzing(Worker& worker, uint64_t seed, double seeding_seconds);
  void fuzz_with_one_worker(const Turn& turn, Clock::time_point start, uint64_t restarts);
  void settle_seed(const std::string& seed, const Worker& worker, CaseReport& report);
  void collect_quiet_cases(SharedState& shared);
  bool is_known_overrun(const Finding& finding);
  void handle(Outcome outcome, const Turn& turn);

  Session& session_;
  const Property& target_;
  std::string device_;
  bool resume_;
  std::mutex mutex_;
  bool loaded_ = false;
  std::vector<std::string> corpus_;  ///< Encoded scripts.
  SeenCoverage seen_{};
  std::set<std::string> endless_kernels_;  ///< They have outrun even the larger instruction budget.
};

}  // namespace warpfuzz
