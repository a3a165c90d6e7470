#include "drivers/campaign/time_shares.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace warpfuzz {
namespace {

constexpr double kEqualPart = 0.25;
/// Turns start short, so that every target is soon tried, and grow, since each has to warm up.
constexpr double kFirstTurnSeconds = 3;
constexpr double kLongestTurnSeconds = 300;
constexpr double kShortestTurnSeconds = 0.2;
constexpr double kWarmUpsPerTurn = 10;
/// Even a short campaign gives a lane this many turns on average, so that yields can make a difference.
constexpr double kLeastTurns = 3;

double rate_of(const Yield& yield) { return yield.seconds > 0 ? yield.gain / yield.seconds : 0; }

}  // namespace

TimeShares::TimeShares(const std::vector<Yield>& yields, uint64_t jobs, double total_seconds)
    : jobs_(static_cast<double>(jobs)), total_seconds_(total_seconds) {
  for (const Yield& yield : yields) accounts_.push_back({yield});
}

std::vector<double> TimeShares::shares() const {
  double lanes = 0;
  double rates = 0;
  for (const Account& account : accounts_) {
    lanes += account.dropped ? 0 : 1;
    rates += account.dropped ? 0 : rate_of(account.yield);
  }
  std::vector<double> shares;
  shares.reserve(accounts_.size());
  for (const Account& account : accounts_) {
    const double earned = rates > 0 ? rate_of(account.yield) / rates : 1 / lanes;
    shares.push_back(account.dropped ? 0 : kEqualPart / lanes + (1 - kEqualPart) * earned);
  }
  return shares;
}

std::optional<Grant> TimeShares::next_turn(double elapsed_seconds) {
  const auto next = std::ranges::max_element(accounts_, {}, [](const Account& account) {
    return std::tuple(!account.dropped, account.turns == 0, account.turns == 0 ? 0 : account.credit);
  });
  if (next == accounts_.end() || next->dropped || (next->turns > 0 && elapsed_seconds >= total_seconds_))
    return std::nullopt;
  const double seconds = turn_seconds(*next, elapsed_seconds);
  // Paying in advance sends the other jobs elsewhere.
  charge(*next, seconds);
  return Grant{static_cast<size_t>(next - accounts_.begin()), next->turns++, seconds};
}

double TimeShares::turn_seconds(const Account& account, double elapsed_seconds) const {
  const auto lanes = static_cast<double>(std::ranges::count(accounts_, false, &Account::dropped));
  const auto untried = static_cast<double>(std::ranges::count(accounts_, 0, &Account::turns));
  const double fair_part = std::min(jobs_ / lanes, 1.0);
  const double grown = std::clamp(elapsed_seconds * fair_part / 2, kFirstTurnSeconds, kLongestTurnSeconds);
  const double plain =
      lanes == 1 ? kLongestTurnSeconds : std::min(grown, total_seconds_ * fair_part / kLeastTurns);
  const double wanted =
      std::max(plain, std::min(account.warm_up_seconds * kWarmUpsPerTurn, total_seconds_ * fair_part));
  const double turns_in_a_row = std::max(std::ceil(untried / jobs_), 1.0);
  return std::max(std::min(wanted, (total_seconds_ - elapsed_seconds) / turns_in_a_row),
                  kShortestTurnSeconds);
}

void TimeShares::end_turn(const Grant& grant, const TurnResult& result) {
  Account& account = accounts_[grant.lane];
  charge(account, result.yield.seconds - grant.seconds);
  account.yield = {account.yield.gain / 2 + result.yield.gain,
                   account.yield.seconds / 2 + result.yield.seconds};
  account.warm_up_seconds = result.warm_up_seconds;
}

void TimeShares::charge(Account& account, double seconds) {
  const std::vector<double> parts = shares();
  for (size_t lane = 0; lane < accounts_.size(); ++lane) accounts_[lane].credit += parts[lane] * seconds;
  account.credit -= seconds;
}

}  // namespace warpfuzz
