#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cases/literals/input_log.hpp"
#include "cases/script.hpp"
#include "harness/workers/channel.hpp"
#include "harness/workers/process.hpp"
#include "harness/workers/work_clock.hpp"
#include "model/draw_counts.hpp"
#include "model/line_coverage.hpp"
#include "model/wrong_cells.hpp"
#include "support/stopwatch.hpp"

namespace warpfuzz {

/// `Outcome` says how a case went, whether or not its worker lived through it.
struct Outcome {
  CaseReport report;
  std::vector<Finding> findings;
  std::vector<Finding> tolerated;  ///< This holds what is new to its worker.
  bool was_slow = false;           ///< It was stopped at `Supervision::slow_seconds`, and has no verdict.
  bool was_killed = false;         ///< Someone other than the supervisor killed its worker.
  Choices choices;
  Digest digest;
  std::vector<std::string> notes;  ///< Only a case that was run to be described has notes.
  /// A described case has these, by the comparison's label.
  std::map<std::string, WrongCells> wrong_cells;
  std::vector<NamedInput> input_data;  ///< A described case has these too.
  std::vector<FitEvent> fit_events;    ///< A script that held a user's files has these.
  DrawCounts draws;                    ///< These count the cases that were sampled since the last outcome.
  LineCoverage new_lines;              ///< This holds what its worker has learnt since the last outcome.
  std::vector<Feature> features;       ///< These are set if coverage is measured.
  std::vector<std::string> downloads;  ///< Each digested download has its hash and its name.
  std::vector<Mutant> new_mutants;     ///< A survey gives these two.
  std::vector<MutantId> reached_mutants;
};

/// `Supervision` says how to wait for a case.
struct Supervision {
  double timeout_seconds = 0;     ///< One case may take this much host time.
  std::function<void()> on_tick;  ///< This is called many times a second.
  bool echo_output = false;       ///< What the property prints goes to standard error.
  /// This says whether the user knows of a finding, or suppresses it.
  std::function<bool(const Finding&)> accepts;
  /// A case is stopped as slow after this much host and device time together.
  double slow_seconds = std::numeric_limits<double>::infinity();
};

/// `Worker` is the supervisor's end of a worker: one target on one device model. It either runs given cases
/// or fuzzes. Calls that wait throw a `Refusal` if the worker refuses, and `Interrupted`.
class Worker {
 public:
  Worker(const std::string& program, const std::string& target, const std::string& device,
         const ExecutionSettings& settings);

  Outcome run(const Script& script, const CaseRequest& request, const Supervision& supervision);

  /// Runs the encoded script `seed` if there is one, and then mutations, until a case has findings or new
  /// coverage, or until `cases_to_report` or `report_next_case` calls for a report.
  Outcome fuzz(std::string_view seed, const Supervision& supervision);

  /// Returns false once it has died, refused or retired.
  bool is_usable() const { return usable_; }
  SharedState& shared() const { return process_.shared(); }

 private:
  enum class Stop : uint8_t { None, Timeout, Memory, Slow };

  /// `sent` has the literals that the trace may only name.
  Outcome wait(const Supervision& supervision, const Choices& sent);
  bool take_messages(Outcome& outcome, const Supervision& supervision);
  bool poll_worker(const Supervision& supervision);
  void read_output(bool echo);
  void supervise(const Supervision& supervision);
  void explain_death(Outcome& outcome, const Supervision& supervision);

  WorkerProcess process_;
  Channel channel_;
  bool usable_ = true;
  Stop stop_ = Stop::None;
  std::optional<std::vector<SourceFrame>>
      death_;           ///< This is the stack of a fork server's child that has died.
  std::string output_;  ///< The end of what it has printed lately.
  Stopwatch since_tick_;
  WorkClock clock_;
  uint64_t timed_case_ = 0;
  double host_seconds_ = 0;
  double device_seconds_ = 0;
};

}  // namespace warpfuzz
