#include "harness/corpus/cover.hpp"

#include <algorithm>
#include <limits>
#include <queue>
#include <unordered_map>
#include <utility>

namespace warpfuzz {
namespace {

class Cover {
 public:
  explicit Cover(const std::vector<CoverCandidate>& candidates)
      : candidates_(candidates), chosen_(candidates.size()) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (candidates[i].pinned) set_chosen(i, true);
    }
  }

  /// Takes the lowest price for a new feature, again and again. Prices only rise, so only the front of the
  /// queue needs to be priced anew.
  void add_greedily() {
    std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
    for (size_t i = 0; i < candidates_.size(); ++i) offers.emplace(price_of(i), i);
    while (!offers.empty() && offers.top().first != kUseless) {
      const Offer quoted = offers.top();
      offers.pop();
      const double price = price_of(quoted.second);
      price == quoted.first ? set_chosen(quoted.second, true) : offers.push({price, quoted.second});
    }
  }

  /// A cheap early choice is often covered by a later one.
  void drop_needless() {
    std::vector<std::pair<uint64_t, size_t>> costliest_first;
    for (size_t i = 0; i < candidates_.size(); ++i) {
      if (chosen_[i] && !candidates_[i].pinned) costliest_first.emplace_back(candidates_[i].cost, i);
    }
    std::ranges::sort(costliest_first, std::greater<>());
    for (const auto& [cost, i] : costliest_first) {
      if (count_held_by(i, 1) == 0) set_chosen(i, false);
    }
  }

  const std::vector<bool>& chosen() const { return chosen_; }

 private:
  using Offer = std::pair<double, size_t>;
  static constexpr double kUseless = std::numeric_limits<double>::infinity();

  /// Returns how many of a candidate's features exactly that many chosen candidates have.
  double count_held_by(size_t i, int holders) {
    return static_cast<double>(std::ranges::count_if(
        candidates_[i].features, [&](uint32_t feature) { return holders_[feature] == holders; }));
  }

  double price_of(size_t i) {
    const double gain = count_held_by(i, 0);
    return gain == 0 ? kUseless : static_cast<double>(candidates_[i].cost) / gain;
  }

  void set_chosen(size_t i, bool chosen) {
    chosen_[i] = chosen;
    for (const uint32_t feature : candidates_[i].features) holders_[feature] += chosen ? 1 : -1;
  }

  const std::vector<CoverCandidate>& candidates_;
  std::vector<bool> chosen_;
  std::unordered_map<uint32_t, int> holders_;
};

}  // namespace

std::vector<bool> choose_cover(const std::vector<CoverCandidate>& candidates) {
  Cover cover(candidates);
  cover.add_greedily();
  cover.drop_needless();
  return cover.chosen();
}

}  // namespace warpfuzz
