#pragma once

#include <optional>
#include <string>

#include "cases/shrinking/shrinker.hpp"
#include "harness/triage/reproducer.hpp"

namespace warpfuzz {

/// `Effort` says how much work a finding gets.
struct Effort {
  double shrink_seconds = 0;
  uint32_t confirming_runs = 3;
  /// Tries more schedules and device models, and tries some even if the case is slow.
  bool thorough = false;
};

/// Takes one finding from a case that shows it to a small case that shows it in fresh workers, and finds out
/// what else it depends on. If a step throws, `best` and `details` still hold what is known.
class Reduction {
 public:
  /// `start` has the finding `wanted`.
  Reduction(Session& session, Runner& runner, Example start, const Finding& wanted, const Effort& effort);

  // A driver may do the shrinking step by step.
  /// Returns nothing once the case is minimal or the time is up.
  std::optional<Script> next_candidate();
  /// Says whether the candidate is the new best case: it has the finding, with no more before it than in the
  /// best case, and it is simpler or has less before it.
  bool try_candidate(const Script& candidate);

  void shrink();
  /// Does all that is left: simplifies the device model, shrinks, confirms, and tries other schedules and
  /// models.
  void finish();
  /// Only runs the best case in fresh workers, for its description and its rate.
  void confirm();
  /// Allows for a starting case that is known to fail only at this rate.
  void allow_for(const Recurrence& rate) { reproducer_.allow_for(rate); }

  const Example& best() const { return best_; }
  /// Says whether shrinking has come to its end.
  bool is_minimal() const { return is_minimal_; }
  Sighting sighting() { return *reproducer_.find(best_.outcome); }
  /// Returns what a report says of the finding, but for the path of the case.
  ReportedFinding details();

 private:
  bool has_finding(const Outcome& outcome);
  void restart_shrinking();
  void simplify_device();
  void shrink_flaky();
  void find_dependences();

  Reproducer reproducer_;
  Effort effort_;
  Example start_;
  Example best_;
  Standing standing_;
  bool is_withheld_;  ///< It has hung a GPU, and is not run again.
  std::optional<Shrinker> shrinker_;
  bool is_minimal_ = false;
  Stopwatch age_;
  Recurrence recurrence_;
  std::optional<Dependence> on_schedule_;
  std::optional<Dependence> on_device_;
};

/// Saves the example under `folder` of `--out`, and returns its path. That is empty if it cannot be written,
/// which is the target's error: the finding is still worth printing in full.
std::string save_example(Session& session, const Runner& runner, const Example& example,
                         const Finding& finding, std::string_view folder);

}  // namespace warpfuzz
