#pragma once

#include <array>
#include <cstdint>

namespace warpfuzz {

/// The ways in which a search makes its cases.
enum class Strategy : uint8_t {
  Open,    ///< It draws afresh, or mutates the corpus.
  Frugal,  ///< It mutates cheap cases and keeps them small.
  Climb,   ///< It grows cases towards thresholds.
};

/// Shares a search's work among the strategies by what their cases cost, so that large cases never starve
/// small ones. Costs are counted in warp instructions and not in time, so that a seed still repeats.
class CostShares {
 public:
  Strategy next() const;
  /// An open or frugal case gains by a new edge, and a climbing one by coming nearer to a goal.
  void charge(Strategy strategy, double cost, bool has_gained);
  double total() const;

 private:
  struct Account {
    double cases = 0;
    double spent = 0;
    double credit = 0;
    double spent_at_last_gain = 0;

    /// Whether it has gone without a gain for this share of its life.
    bool has_stalled(double share) const;
  };

  Account& account(Strategy strategy) { return accounts_[static_cast<size_t>(strategy)]; }

  std::array<Account, 3> accounts_;
};

}  // namespace warpfuzz
