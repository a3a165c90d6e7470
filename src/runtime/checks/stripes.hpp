#pragma once

#include <algorithm>
#include <optional>

#include "common/backend.hpp"

namespace warpfuzz::runtime {

/// Which bytes of a `TouchedRange` were accessed, whatever part of the range is looked at.
class Stripes {
 public:
  Stripes() = default;
  explicit Stripes(const TouchedRange& range) {
    if (range.gap == 0) return;
    width_ = range.width;
    period_ = range.width + range.gap;
    phase_ = range.begin % period_;
  }

  bool has(DeviceAddress address) const { return (address - phase_) % period_ < width_; }
  /// False may also mean that it is not known.
  bool covers(const Stripes& other) const { return period_ == 1 || *this == other; }
  std::optional<DeviceAddress> first_in_common(const Stripes& other, DeviceAddress begin,
                                               DeviceAddress end) const {
    end = std::min(end, begin + uint64_t{period_} * (period_ == other.period_ ? 1 : other.period_));
    for (DeviceAddress address = begin; address < end; ++address) {
      if (has(address) && other.has(address)) return address;
    }
    return std::nullopt;
  }
  bool operator==(const Stripes&) const = default;

 private:
  uint16_t width_ = 1;
  uint16_t period_ = 1;
  uint16_t phase_ = 0;
};

}  // namespace warpfuzz::runtime
