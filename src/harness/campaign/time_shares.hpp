#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace warpfuzz {

/// `Yield` holds new coverage, and the time it took to find. Each turn halves what came before it.
struct Yield {
  double gain = 0;
  double seconds = 0;
};

/// `SearchWeight` holds what decides a search's share of the time when a campaign starts.
struct SearchWeight {
  Yield yield;  ///< This is the yield that an earlier campaign measured, if any did.
  /// This is the search's fraction of its target. A target's device models split its time, so it gets no more
  /// for having more of them.
  double part = 1;
};

struct TimeSlice {
  size_t search = 0;
  uint64_t number = 0;  ///< This counts the search's earlier turns.
  double seconds = 0;
};

struct TurnResult {
  Yield yield;
  double warm_up_seconds = 0;  ///< Starting a worker and running the corpus in it took this long.
};

/// Decides whose turn it is, and for how long. A quarter of the time is shared equally, since a search that
/// has stalled may yet break through, and the rest by gain for each second. It reads no clock.
class TimeShares {
 public:
  TimeShares(const std::vector<SearchWeight>& searches, uint64_t jobs, double total_seconds);

  /// Every search is offered a first turn, even if shrinking has used up the time. Returns nothing when the
  /// campaign is over.
  std::optional<TimeSlice> next_turn(double elapsed_seconds);
  void end_turn(const TimeSlice& slice, const TurnResult& result);
  /// It gets no more turns.
  void drop(size_t search) { accounts_[search].part = 0; }

  /// For each search, its part of the time to come.
  std::vector<double> shares() const;
  Yield yield_of(size_t search) const { return accounts_[search].yield; }

 private:
  struct Account : SearchWeight {
    double credit = 0;  ///< This is its share of the seconds given out, less those that it had.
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
