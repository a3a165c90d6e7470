#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace warpfuzz {

/// New coverage, and the time it took to find. Each turn halves what came before it.
struct Yield {
  double gain = 0;
  double seconds = 0;
};

/// What a lane brings to a campaign.
struct Stake {
  Yield yield;      ///< What an earlier campaign left, if anything.
  double part = 1;  ///< Of its target, which gets no more time for having more device models.
};

struct Grant {
  size_t lane = 0;
  uint64_t number = 0;  ///< Counts the lane's turns.
  double seconds = 0;
};

struct TurnResult {
  Yield yield;
  double warm_up_seconds = 0;  ///< For starting a worker and running the corpus in it.
};

/// Decides whose turn it is, and for how long. A quarter of the time is shared equally, since a search that
/// has stalled may yet break through, and the rest by gain for each second. It reads no clock.
class TimeShares {
 public:
  TimeShares(const std::vector<Stake>& lanes, uint64_t jobs, double total_seconds);

  /// Every lane is offered a first turn, even if shrinking has used up the time. None when the campaign is
  /// over.
  std::optional<Grant> next_turn(double elapsed_seconds);
  void end_turn(const Grant& grant, const TurnResult& result);
  /// It gets no more turns.
  void drop(size_t lane) { accounts_[lane].part = 0; }

  /// For each lane, its part of the time to come.
  std::vector<double> shares() const;
  Yield yield_of(size_t lane) const { return accounts_[lane].yield; }

 private:
  struct Account : Stake {
    double credit = 0;  ///< Its share of the seconds given out, less those that it had.
    double warm_up_seconds = 0;
    uint64_t turns = 0;
  };

  double turn_seconds(const Account& account, double elapsed_seconds) const;
  void charge(Account& account, double seconds);

  std::vector<Account> accounts_;
  double jobs_;
  double total_seconds_;
};

}  // namespace warpfuzz
