#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>

#include "harness/workers/worker.hpp"

namespace warpfuzz {

/// A hang that only a limit ends takes seconds to show, and a search may meet it in every tenth case. So once
/// one is known, cases get only a few times what the costliest complete one has needed. Any thread may call
/// it.
class KnownHangs {
 public:
  /// These return today's limits: the host time for a case, and the warp instructions for a launch.
  double timeout_seconds(double full_seconds);
  uint64_t budget_limit();

  double longest_seconds();
  void note_costs(const CaseCosts& peak_costs);
  /// Call it with findings that had the full limits.
  void learn(const std::vector<Finding>& findings);
  /// Takes out the hangs that a lowered limit may have made, or that it would take ten budgets to confirm
  /// again. A case with no other finding becomes a skipped one.
  void remove_from(Outcome& outcome);

 private:
  std::mutex mutex_;
  CaseCosts peak_costs_;
  bool host_hangs_ = false;
  std::set<std::string> endless_kernels_;  ///< They have outrun even the larger instruction budget.
};

}  // namespace warpfuzz
