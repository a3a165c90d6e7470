#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "cases/case_file.hpp"
#include "harness/session/session.hpp"
#include "harness/workers/worker.hpp"
#include "warpfuzz/property.hpp"

namespace warpfuzz {

struct RunOptions {
  CaseRequest request;
  bool fresh_worker = false;
  bool echo_output = false;
  /// Trades certainty for speed: a short timeout, and no second try for a launch over its budget.
  bool hasty = false;
  double slow_seconds = Supervision{}.slow_seconds;
};

/// Runs given cases of one target, and replaces its worker whenever that has died, has leaked or has another
/// device model.
class Runner {
 public:
  Runner(const SessionSettings& settings, const Property& target, std::function<void()> on_tick);

  /// A case with a launch over the instruction budget is run again at ten times the budget.
  Outcome run(const Script& script, const std::string& device, const RunOptions& options = {});
  /// Runs a case at ten times the instruction budget.
  Outcome retry_with_larger_budget(const Choices& choices, const std::string& device, double slow_seconds);

  /// Says whether the next case on that model would run in a worker that has run others.
  bool has_worker_for(const std::string& device) const {
    return worker_ && worker_->is_usable() && device == device_;
  }
  void end_worker() { worker_.reset(); }
  /// Says whether the last case was its worker's first.
  bool was_fresh() const { return cases_in_worker_ == 1; }
  const Property& target() const { return target_; }
  /// Returns the coverage of all the cases that it has run.
  const LineCoverage& lines() const { return lines_; }
  /// Returns the outcome as a case file of this target.
  CaseFile case_of(const Outcome& outcome, const std::string& device) const;

 private:
  Outcome run_once(const Script& script, const std::string& device, const RunOptions& options);

  const SessionSettings& settings_;
  const Property& target_;
  std::function<void()> on_tick_;
  std::unique_ptr<Worker> worker_;
  std::string device_;
  uint64_t cases_in_worker_ = 0;
  LineCoverage lines_;
};

bool exhausted_budget(const Outcome& outcome);

}  // namespace warpfuzz
