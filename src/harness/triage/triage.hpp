#pragma once

#include <exception>
#include <optional>
#include <string>
#include <vector>

#include "harness/triage/reduction.hpp"

namespace warpfuzz {

/// Takes a failing case to its reports: saves it, and reduces and publishes each of its new findings.
class Triage {
 public:
  /// `source` is the file that the case came from, if any: such a case is confirmed and published as it is.
  Triage(Session& session, Runner& runner, const Outcome& failing, std::string device,
         std::string source = "");

  bool has_new_findings() const { return !claims_.empty(); }

  // A driver may do the first finding's shrinking step by step. Neither throws.
  /// Returns nothing once the case is minimal or `--shrink-time` has passed.
  std::optional<Script> next_candidate();
  /// Says whether the candidate is simpler and has the same finding.
  bool try_candidate(const Script& candidate);

  /// Does all that is left. If the user interrupts or a worker refuses, it publishes what it has and then
  /// throws.
  void finish();

 private:
  struct Claim {
    ReportedFinding* entry;
    Finding finding;
  };

  template <typename Step>
  void attempt(const Step& step);
  void start_reduction(const Finding& finding);
  void settle(const Claim& claim);

  Session& session_;
  Runner& runner_;
  Example original_;
  std::string source_;
  bool came_from_fresh_worker_;
  std::vector<Claim> claims_;
  std::optional<Reduction> reduction_;
  std::exception_ptr failure_;
};

}  // namespace warpfuzz
