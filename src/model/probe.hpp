#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace warpfuzz {

/// How near a case came to a goal.
struct Reading {
  /// It is logarithmic, so that doubling a count on its way to a limit always gains the same.
  double distance = INFINITY;
  double gap = 0;  ///< A comparison goes the other way where this is zero. A size has no gap.
};

/// A `Probe` measures how near a case comes to code behind a threshold. It has two kinds of goal, each named
/// by a hash: to turn a comparison that has only ever gone one way, and to raise a size, for the thresholds
/// that only the host sees.
class Probe {
 public:
  /// Notes one lane's comparison. `gap` is how far its left operand is from turning it.
  void compare(uint32_t site, bool holds, double gap, double lesser_operand) {
    if (site != last_site_ || last_ == nullptr) {
      last_site_ = site;
      last_ = &ways_[site];
    }
    last_->taken |= holds ? 1 : 2;
    const double ratio = std::abs(gap) / (lesser_operand + 1);
    if (ratio >= last_->least_ratio) return;
    last_->least_ratio = ratio;
    readings_[site] = {std::log1p(ratio), gap};
  }
  void size(uint32_t name, uint64_t value) {
    Reading& reading = readings_[name];
    reading.distance = std::fmin(reading.distance, -std::log1p(static_cast<double>(value)));
  }

  /// Whether that comparison has gone both ways, in this case or an earlier one.
  bool is_settled(uint32_t site) const {
    const auto found = ways_.find(site);
    return found != ways_.end() && found->second.taken == 3;
  }

  void begin_case() {
    readings_.clear();
    for (auto& [site, ways] : ways_) ways.least_ratio = INFINITY;
  }
  const std::unordered_map<uint32_t, Reading>& readings() const { return readings_; }

  /// These pass the last case's part from a forked child to its parent.
  std::string encode() const;
  void merge_encoded(std::string_view bytes);

 private:
  struct Ways {
    uint8_t taken = 0;
    double least_ratio = INFINITY;
  };

  std::unordered_map<uint32_t, Ways> ways_;
  std::unordered_map<uint32_t, Reading> readings_;
  uint32_t last_site_ = 0;
  Ways* last_ = nullptr;
};

}  // namespace warpfuzz
