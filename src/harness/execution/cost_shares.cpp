#include "harness/execution/cost_shares.hpp"

#include <algorithm>

namespace warpfuzz {

bool CostShares::Account::has_stalled(double share) const {
  constexpr double kLeastPatience = 5e6;
  return spent - spent_at_last_gain > std::max(kLeastPatience, share * spent);
}

Strategy CostShares::next() const {
  const auto& [open, frugal, climb] = accounts_;
  return frugal.credit > 0 ? Strategy::Frugal : climb.credit > 0 ? Strategy::Climb : Strategy::Open;
}

double CostShares::total() const {
  const auto& [open, frugal, climb] = accounts_;
  return open.spent + frugal.spent + climb.spent;
}

/// Open cases earn the others their credit. Frugal cases get half as much again if they are far cheaper, and
/// otherwise just enough to tell. Climbing gets twice as much once the edges have stalled, and little once it
/// has stalled itself.
void CostShares::charge(Strategy strategy, double cost, bool has_gained) {
  Account& own = account(strategy);
  ++own.cases;
  own.spent += cost;
  own.credit -= cost;
  auto& [open, frugal, climb] = accounts_;
  if (Account& gainer = strategy == Strategy::Climb ? climb : open; has_gained)
    gainer.spent_at_last_gain = gainer.spent;
  if (strategy != Strategy::Open) return;
  const bool are_large = frugal.cases > 0 && open.spent / open.cases > 8 * frugal.spent / frugal.cases;
  frugal.credit += cost * (are_large ? 0.5 : 0.02);
  if (open.has_stalled(0.1)) climb.credit += cost * (climb.has_stalled(0.5) ? 0.15 : 2);
}

}  // namespace warpfuzz
