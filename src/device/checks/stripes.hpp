#pragma once

#include <algorithm>
#include <optional>

#include "backend/backend.hpp"

namespace warpfuzz::device {

/// Which bytes of a `TouchedRange` were accessed, whatever part of the range is looked at. They repeat with a
/// period, in which each bit of a mask stands for one stripe.
class Stripes {
 public:
  Stripes() = default;
  explicit Stripes(const TouchedRange& range) {
    if (range.gap == 0 && range.mask == 0) return;
    is_scattered_ = range.mask != 0;
    mask_ = is_scattered_ ? range.mask : 1;
    width_ = range.width;
    period_ = is_scattered_ ? TouchedRange::kMaskBits * range.width : range.width + range.gap;
    phase_ = range.begin % period_;
  }

  bool is_scattered() const { return is_scattered_; }
  bool has(DeviceAddress address) const {
    const uint64_t stripe = (address - phase_) % period_ / width_;
    return stripe < TouchedRange::kMaskBits && (mask_ >> stripe & 1) != 0;
  }
  /// False may also mean that it is not known.
  bool covers(const Stripes& other) const {
    return period_ == 1 || (lines_up_with(other) && (other.mask_ & ~mask_) == 0);
  }
  bool empty() const { return mask_ == 0; }
  bool shares_stripes_with(const Stripes& other) const {
    return (mask_ & other.mask_) != 0 && lines_up_with(other);
  }
  /// The two must share stripes.
  void subtract(const Stripes& other) { mask_ &= ~other.mask_; }
  std::optional<DeviceAddress> first_in_common(const Stripes& other, DeviceAddress begin,
                                               DeviceAddress end) const {
    if (lines_up_with(other) && (mask_ & other.mask_) == 0) return std::nullopt;
    end = std::min(end, begin + uint64_t{period_} * (period_ == other.period_ ? 1 : other.period_));
    for (DeviceAddress address = begin; address < end; ++address) {
      if (has(address) && other.has(address)) return address;
    }
    return std::nullopt;
  }

 private:
  bool lines_up_with(const Stripes& other) const {
    return width_ == other.width_ && period_ == other.period_ && phase_ == other.phase_;
  }

  uint64_t mask_ = 1;
  uint16_t width_ = 1;
  uint16_t period_ = 1;
  uint16_t phase_ = 0;
  bool is_scattered_ = false;
};

}  // namespace warpfuzz::device
