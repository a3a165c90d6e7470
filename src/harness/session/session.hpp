#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "cases/case_file.hpp"
#include "harness/session/console.hpp"
#include "harness/session/tally.hpp"
#include "harness/workers/worker.hpp"
#include "reports/finding_log.hpp"
#include "reports/records/writer.hpp"

namespace warpfuzz {

struct SessionSettings {
  std::string program;  ///< The program's name is as the user typed it.
  ExecutionSettings execution;
  uint64_t seed = 0;
  std::string device;  ///< This is the pinned model, if there is one.
  std::string out_folder;
  std::string corpus_folder;  ///< This is empty if there is no corpus.
  double timeout_seconds = 0;
  double shrink_seconds = 0;
  std::vector<std::string> replay_options;  ///< This holds the user's options that a replay needs too.
  std::string command;                      ///< The records name this command. Without it, none are written.
  NamedTexts versions;
  /// The session sets it to its own `accepts`.
  std::function<bool(const Finding&, const std::string& target)> accepts;
};

struct TargetResult {
  std::string target;
  Tally tally;
  std::string error;  ///< This says why it could not be tested, if so.
  LineCoverage lines;
};

/// A `Session` holds what one command has found and counted, and tells the user of it. Any thread may call
/// it.
class Session {
 public:
  Session(SessionSettings settings, Suppressions suppressions, Baseline baseline = {});

  const SessionSettings& settings() const { return settings_; }
  Console& console() { return console_; }
  RecordWriter& records() { return records_; }
  double seconds() const { return age_.seconds(); }
  /// Returns the model that a saved case runs on: the pinned one, or else its own.
  const std::string& device_for(const CaseFile& saved) const {
    return settings_.device.empty() ? saved.device : settings_.device;
  }

  /// Returns a seed that depends on `--seed` and `purpose` alone, so a target does the same whichever others
  /// are selected.
  uint64_t seed_for(std::string_view purpose) const;

  /// Says whether the finding is suppressed, or known from the baseline. It counts nothing.
  bool accepts(const Finding& finding, const std::string& target);
  /// Returns the log's entry if the finding is new, for `publish` to complete, and otherwise null.
  ReportedFinding* claim(const Finding& finding, const std::string& target);
  /// Fills in a claimed entry, with the command that replays `details.case_path`, and records and prints it.
  void publish(ReportedFinding& entry, ReportedFinding details);
  size_t finding_count();
  bool has_findings(const std::string& target);
  /// Says whether `claim` has had such a finding, be it new, suppressed or in the baseline.
  bool has_met(const std::string& target, const std::string& signature);
  /// Says whether a finding has been claimed but not yet published.
  bool is_shrinking();

  void count(const std::string& target, const CaseReport& report);
  void add_tally(const std::string& target, const Tally& tally);
  Tally total();
  Tally tally_of(const std::string& target);
  void add_lines(const std::string& target, const LineCoverage& lines);
  /// Adds the target's error if something other than warpfuzz killed the case's worker.
  void flag_killed_worker(const std::string& target, const Outcome& outcome);
  /// Flags a killed worker, and adds the outcome's new lines, its counts of draws and what was tolerated.
  void observe(const std::string& target, const Outcome& outcome);
  /// Tells the records what a saved case gave in `runs` runs, so that they mark what it no longer shows as
  /// fixed.
  void note_replay(const std::string& path, const CaseFile& saved, const std::string& device,
                   const Outcome& outcome, uint32_t runs = 1);
  /// Adds to a list that `--json` writes under that name.
  void add_to_list(const std::string& name, std::string item);
  /// Returns the coverage of all the targets, with the kernels that none launched.
  LineCoverage lines();
  void set_unlaunched(LineCoverage kernels) { unlaunched_ = std::move(kernels); }
  /// From now on, shrinking one finding takes no more than half of the time that is left of these seconds.
  void limit_time(double seconds) { time_limit_ = seconds; }
  double shrink_seconds() const;
  /// Keeps and prints a reason, which is no one target's, why some work went unchecked.
  void add_problem(const std::string& message);
  /// Keeps and prints the first reason why a target cannot be tested.
  void add_error(const std::string& target, const std::string& message);
  /// Runs `work`, and keeps any `std::exception` from it as the target's error. Returns false in that case.
  /// `Interrupted` and `OutOfTime` pass through, since they stop more than one target.
  bool attempt(const std::string& target, const std::function<void()>& work);
  /// Adds an error if cases were run but none to its end.
  void require_tested(const std::string& target);
  /// Prints one line with the target's verdict and counts.
  void print_result(const std::string& target, std::string_view detail = "");
  /// Times `work`, keeps a `Refusal` from it as the target's error, and prints the result. Does nothing once
  /// the user has interrupted.
  void test_target(const std::string& target, const std::function<void()>& work);

  // The rest may be called only when all work has ended.
  void finish_records(bool interrupted);
  FindingLog& log() { return log_; }
  const std::map<std::string, std::vector<std::string>>& lists() const { return lists_; }
  const std::deque<TargetResult>& results() const { return results_; }
  const std::vector<std::string>& problems() const { return problems_; }

 private:
  TargetResult& result_of(const std::string& target);
  void record_progress(const TargetResult& result);
  size_t findings_of(const std::string& target) const;

  SessionSettings settings_;
  Stopwatch age_;
  Console console_;
  RecordWriter records_;
  std::mutex mutex_;
  FindingLog log_;
  size_t published_ = 0;
  std::deque<TargetResult> results_;
  std::map<std::string, std::vector<std::string>> lists_;
  std::vector<std::string> problems_;
  LineCoverage unlaunched_;
  double time_limit_ = std::numeric_limits<double>::infinity();
};

}  // namespace warpfuzz
