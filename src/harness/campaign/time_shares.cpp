#include "harness/campaign/time_shares.hpp"

#include <algorithm>
#include <tuple>

namespace warpfuzz {
namespace {

constexpr double kEqualPart = 0.25;
/// Turns start short, so that every target is soon tried, and grow, since each has to warm up.
constexpr double kFirstTurnSeconds = 3;
constexpr double kLongestTurnSeconds = 300;
constexpr double kShortestTurnSeconds = 0.2;
constexpr double kWarmUpsPerTurn = 10;
/// Even a short campaign gives a search this many turns on average, so that yields can make a difference.
constexpr double kLeastTurns = 3;

double rate_of(const Yield& yield) { return yield.seconds > 0 ? yield.gain / yield.seconds : 0; }

}  // namespace

TimeShares::TimeShares(const std::vector<SearchWeight>& searches, uint64_t jobs, double total_seconds)
    : jobs_(static_cast<double>(jobs)), total_seconds_(total_seconds) {
  for (const SearchWeight& weight : searches) accounts_.push_back({weight});
}

std::vector<double> TimeShares::shares() const {
  double targets = 0;
  double rates = 0;
  for (const Account& account : accounts_) {
    targets += account.part;
    rates += account.part * rate_of(account.yield);
  }
  std::vector<double> shares;
  shares.reserve(accounts_.size());
  for (const Account& account : accounts_) {
    const double equal = targets > 0 ? account.part / targets : 0;
    const double earned = rates > 0 ? account.part * rate_of(account.yield) / rates : equal;
    shares.push_back(kEqualPart * equal + (1 - kEqualPart) * earned);
  }
  return shares;
}

std::optional<TimeSlice> TimeShares::next_turn(double elapsed_seconds) {
  const auto next = std::ranges::max_element(accounts_, {}, [](const Account& account) {
    return std::tuple(account.part > 0, account.turns == 0, account.turns == 0 ? 0 : account.credit);
  });
  if (next == accounts_.end() || next->part == 0 || (next->turns > 0 && elapsed_seconds >= total_seconds_))
    return std::nullopt;
  const double seconds = turn_seconds(*next, elapsed_seconds);
  // Paying in advance sends the other jobs elsewhere.
  charge(*next, seconds);
  return TimeSlice{static_cast<size_t>(next - accounts_.begin()), next->turns++, seconds};
}

double TimeShares::turn_seconds(const Account& account, double elapsed_seconds) const {
  double targets = 0;
  double untried = 0;
  for (const Account& other : accounts_) {
    targets += other.part;
    untried += other.turns == 0 ? other.part : 0;
  }
  const double fair_part = std::min(jobs_ * account.part / targets, 1.0);
  const double grown =
      std::clamp(elapsed_seconds * fair_part / 2, kFirstTurnSeconds * account.part, kLongestTurnSeconds);
  const bool is_alone = targets == account.part;
  const double plain =
      is_alone ? kLongestTurnSeconds : std::min(grown, total_seconds_ * fair_part / kLeastTurns);
  const double wanted =
      std::max(plain, std::min(account.warm_up_seconds * kWarmUpsPerTurn, total_seconds_ * fair_part));
  // Those that have had no turn yet must fit in what is left.
  const double part_of_rest = untried > 0 ? std::min(jobs_ * account.part / untried, 1.0) : 1;
  const double shortest =
      std::min(kShortestTurnSeconds, jobs_ * total_seconds_ / static_cast<double>(accounts_.size()));
  return std::max(std::min(wanted, (total_seconds_ - elapsed_seconds) * part_of_rest), shortest);
}

void TimeShares::end_turn(const TimeSlice& slice, const TurnResult& result) {
  Account& account = accounts_[slice.search];
  charge(account, result.yield.seconds - slice.seconds);
  account.yield = {account.yield.gain / 2 + result.yield.gain,
                   account.yield.seconds / 2 + result.yield.seconds};
  account.warm_up_seconds = result.warm_up_seconds;
}

void TimeShares::charge(Account& account, double seconds) {
  const std::vector<double> parts = shares();
  for (size_t search = 0; search < accounts_.size(); ++search)
    accounts_[search].credit += parts[search] * seconds;
  account.credit -= seconds;
}

}  // namespace warpfuzz
