#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "cases/shrinker.hpp"
#include "drivers/runner.hpp"

namespace warpfuzz {

/// Takes a failing case to its reports: saves it, shrinks it for each new finding without losing that
/// finding, confirms the result in fresh workers, and publishes it.
class Triage {
 public:
  /// `source` is the file that the case came from, if any: such a case is confirmed and published as it is.
  Triage(Session& session, Runner& runner, const Outcome& failing, std::string device,
         std::string source = "");

  bool has_new_findings() const { return !claims_.empty(); }

  // A driver may do the first finding's shrinking step by step. Neither throws.
  /// None once the case is minimal or `--shrink-time` has passed.
  std::optional<Script> next_candidate();
  /// Whether the candidate is simpler and has the same finding.
  bool try_candidate(const Script& candidate);

  /// Does all that is left. If the user interrupts or a worker refuses, it publishes what it has and then
  /// throws.
  void finish();

 private:
  struct Claim {
    ReportedFinding* entry;
    Finding finding;
  };
  struct Example {
    Outcome outcome;
    std::string device;
  };

  template <typename Step>
  void attempt(const Step& step);
  const Finding* find_same(const Outcome& outcome);
  void start_shrinking();
  void simplify_device();
  Recurrence confirm(Example& example);
  void settle();
  void publish(const Example& example, std::optional<Recurrence> flaky);
  std::string save(const Example& example, std::string_view folder, const Finding& finding);

  Session& session_;
  Runner& runner_;
  SourceLines sources_;
  Example original_;
  std::string source_;
  bool came_from_fresh_worker_;
  std::vector<Claim> claims_;
  size_t current_ = 0;
  Example best_;
  std::optional<Shrinker> shrinker_;
  Clock::time_point shrink_start_;
  std::exception_ptr failure_;
};

}  // namespace warpfuzz
