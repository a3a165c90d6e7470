#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/workers/runner.hpp"
#include "reports/causes.hpp"

namespace warpfuzz {

/// `Example` is a case that has run, and the device model that it ran on.
struct Example {
  Outcome outcome;
  std::string device;
};

/// `Sighting` is a finding in an outcome.
struct Sighting {
  const Finding* finding;
  Standing standing;
};

/// Has the session count the findings that the user has accepted, and takes them out. Says if there were any.
bool count_accepted(Session& session, const std::string& target, Outcome& outcome);

/// Returns what a report says of one finding of an outcome, but for the path of the case.
ReportedFinding details_of(const Finding& finding, const Outcome& outcome, const std::string& device);

/// Runs cases in search of one finding.
class Reproducer {
 public:
  Reproducer(Session& session, Runner& runner, const Finding& wanted);

  Session& session() const { return session_; }
  Runner& runner() const { return runner_; }

  /// Returns where the finding stands best in the outcome, if it is there.
  std::optional<Sighting> find(const Outcome& outcome);

  /// Says whether the outcome has that bug, if only as another race of its missing barrier.
  bool shows_bug(const Outcome& outcome);
  /// Takes out the other findings that the user has accepted.
  void remove_accepted(Outcome& outcome);

  /// Runs a case until the finding shows, as often as its rate calls for, and returns the last outcome. A
  /// hang gets the hasty limits.
  Outcome run(const Script& script, const std::string& device);
  /// From now on `run` allows for a finding that comes back only so often.
  void allow_for(const Recurrence& rate);

  /// Runs the example in fresh workers with the full limits, `runs` times unless it is slow, and more if the
  /// finding misses a run. Gives it the description and the findings of a run that failed.
  Recurrence confirm(Example& example, uint32_t runs);

 private:
  Session& session_;
  Runner& runner_;
  SourceLines sources_;
  Finding wanted_;
  std::string identity_;
  bool hasty_;
  uint32_t tries_ = 1;
};

inline bool is_solid(const Recurrence& recurrence) { return recurrence.failures == recurrence.attempts; }

}  // namespace warpfuzz
