#pragma once

#include <span>

#include "backend/emulator/checks/stamp.hpp"
#include "backend/emulator/memory/access_pattern.hpp"
#include "backend/emulator/memory/meter.hpp"

namespace warpfuzz::checks {

/// Some lanes' accesses to one page, kept whole, as their warp made them.
struct LoggedAccess {
  static constexpr uint16_t kIrregular = 0xffff;

  Stamp lane_zero;
  SettledClocks settled;  ///< They are as they were at the time.
  emulator::LaneMask lanes;
  uint16_t begin;
  uint16_t end;
  uint16_t
      step;  ///< Adjacent lanes lie this far apart. If it is `kIrregular`, the offsets are kept beside it.
  uint16_t bytes;
  uint16_t row;    ///< This is their place in the log.
  uint16_t reach;  ///< No entry of the log up to this one has a byte from here on.

  LoggedAccess() = default;
  LoggedAccess(Stamp stamp, SettledClocks clocks, const emulator::Run& run)
      : lane_zero(stamp),
        settled(clocks),
        lanes(run.lanes()),
        begin(run.hull.begin),
        end(run.hull.end),
        step(run.step),
        bytes(run.bytes),
        row(0),
        reach(0) {}
  LoggedAccess(Stamp stamp, SettledClocks clocks, const emulator::AccessPattern& pattern)
      : lane_zero(stamp),
        settled(clocks),
        lanes(pattern.lanes),
        begin(pattern.hull.begin),
        end(pattern.hull.end),
        step(pattern.contiguous       ? pattern.bytes
             : pattern.is_broadcast() ? 0
                                      : kIrregular),
        bytes(pattern.bytes),
        row(0),
        reach(0) {}

  emulator::ByteRange hull() const { return {begin, end}; }
  /// Whether each lane has the same bytes in both, as in `x[i] += 1`, and no other lane has those.
  bool is_aligned_with(const LoggedAccess& other) const {
    return step == other.step && step >= std::max(bytes, other.bytes) && step != kIrregular &&
           begin - emulator::first_lane(lanes) * step ==
               other.begin - emulator::first_lane(other.lanes) * step;
  }
};

/// Accesses of one kind to one page. A function that takes an access takes its `offsets` too, which may be
/// null unless it is irregular.
class AccessLog {
 public:
  using Offsets = emulator::Lanes<uint16_t>;

  emulator::ByteRange hull() const { return hull_; }
  std::span<LoggedAccess> entries() const { return {entries_.data(), size_}; }
  emulator::AccessPattern pattern_of(const LoggedAccess& entry) const;

  /// It gives false if the log holds `most_bytes` already.
  bool append(emulator::MemoryMeter& meter, const LoggedAccess& access, const uint32_t* offsets,
              uint32_t most_bytes) {
    const bool needs_row = offsets != nullptr && access.step == LoggedAccess::kIrregular;
    if (size_ * sizeof(LoggedAccess) + row_count_ * sizeof(Offsets) >= most_bytes) return false;
    if (size_ == entries_.size() || (needs_row && row_count_ == rows_.size())) grow(meter, needs_row);
    const emulator::ByteRange hull = {std::min<uint32_t>(hull_.begin, access.begin),
                                      std::max<uint32_t>(hull_.end, access.end)};
    LoggedAccess& entry = entries_[size_++];
    entry.lane_zero = access.lane_zero;
    entry.settled = access.settled;
    entry.lanes = access.lanes;
    entry.begin = access.begin;
    entry.end = access.end;
    entry.step = access.step;
    entry.bytes = access.bytes;
    entry.reach = hull.end;
    hull_ = hull;
    if (!needs_row) return true;
    entry.row = row_count_;
    Offsets& row = rows_[row_count_++];
    for (uint32_t lane = 0; lane < emulator::kWarpSize; ++lane) row[lane] = offsets[lane];
    return true;
  }

  /// Whether a new access shares no byte with any in the log, unless the two are plainly ordered. It may also
  /// give false where finding out would cost more than cells do.
  bool is_clear_of(const LoggedAccess& access, const uint32_t* offsets, const StampFormat& format) const {
    const LoggedAccess& last = entries_[size_ - 1];
    const bool follows_own = format.are_by_one_thread(last.lane_zero, access.lane_zero) &&
                             last.is_aligned_with(access) &&
                             (size_ == 1 || entries_[size_ - 2].reach <= access.begin);
    return follows_own || search(access, offsets, format);
  }

  /// Gives the latest entry for just that access, or null.
  LoggedAccess* find(const emulator::AccessPattern& pattern, Stamp lane_zero) const;

  /// It keeps its room.
  void clear() {
    hull_ = {};
    size_ = row_count_ = 0;
  }

 private:
  void grow(emulator::MemoryMeter& meter, bool needs_row);
  Offsets offsets_of(const LoggedAccess& entry) const;
  bool search(LoggedAccess access, const uint32_t* offsets, const StampFormat& format) const;
  static bool search_in(const AccessLog& log, const LoggedAccess& access, const uint32_t* offsets,
                        const StampFormat& format);

  emulator::ByteRange hull_;
  uint32_t size_ = 0;
  uint32_t row_count_ = 0;
  emulator::MeteredArray<LoggedAccess> entries_;
  emulator::MeteredArray<Offsets> rows_;
};

/// Whether no two lanes of an irregular access have the same byte.
bool are_apart(const emulator::AccessPattern& pattern);

}  // namespace warpfuzz::checks
