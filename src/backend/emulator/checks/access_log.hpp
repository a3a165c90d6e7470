#pragma once

#include <span>

#include "backend/emulator/checks/stamp.hpp"
#include "backend/emulator/memory/access_pattern.hpp"
#include "backend/emulator/memory/meter.hpp"

namespace warpfuzz::checks {

/// Accesses of one kind to one page, each kept whole, as its warp made it.
class AccessLog {
 public:
  struct Entry {
    Stamp lane_zero;
    SettledClocks settled;  ///< They are as they were at the time.
    emulator::LaneMask lanes;
    uint32_t row;  ///< Unless it fills its hull, this is where its offsets are.
    uint16_t begin;
    uint16_t end;
    uint8_t bytes;
    bool contiguous;

    emulator::ByteRange hull() const { return {begin, end}; }
    bool fills_hull() const { return contiguous || end - begin == bytes; }
  };
  using Offsets = emulator::Lanes<uint16_t>;

  emulator::ByteRange hull() const { return hull_; }
  std::span<Entry> entries() const { return {entries_.data(), size_}; }
  Offsets offsets_of(const Entry& entry) const {
    if (!entry.fills_hull()) return rows_[entry.row];
    const uint32_t step = entry.contiguous ? entry.bytes : 0;
    const uint32_t lane_zero = entry.begin - emulator::first_lane(entry.lanes) * step;
    Offsets offsets;
    for (uint32_t lane = 0; lane < emulator::kWarpSize; ++lane) offsets[lane] = lane_zero + lane * step;
    return offsets;
  }
  emulator::AccessPattern pattern_of(const Entry& entry) const;

  /// It gives false if the log would come to hold more than `most_bytes`.
  bool append(emulator::MemoryMeter& meter, const emulator::AccessPattern& pattern, Stamp lane_zero,
              SettledClocks settled, uint32_t most_bytes) {
    const bool needs_row = !pattern.fills_hull();
    if (size_ * sizeof(Entry) + row_count_ * sizeof(Offsets) >= most_bytes) return false;
    if (size_ == entries_.size() || (needs_row && row_count_ == rows_.size())) grow(meter, needs_row);
    entries_[size_++] = {lane_zero,
                         settled,
                         pattern.lanes,
                         row_count_,
                         static_cast<uint16_t>(pattern.hull.begin),
                         static_cast<uint16_t>(pattern.hull.end),
                         static_cast<uint8_t>(pattern.bytes),
                         pattern.contiguous};
    hull_.cover(pattern.hull);
    if (!needs_row) return true;
    Offsets& row = rows_[row_count_++];
    for (uint32_t lane = 0; lane < emulator::kWarpSize; ++lane) row[lane] = pattern.offsets[lane];
    return true;
  }

  /// Gives the latest entry for just that access, or null.
  Entry* find(const emulator::AccessPattern& pattern, Stamp lane_zero) const;

  /// It keeps its room.
  void clear() {
    hull_ = {};
    size_ = row_count_ = 0;
  }

 private:
  void grow(emulator::MemoryMeter& meter, bool needs_row);

  emulator::ByteRange hull_;
  uint32_t size_ = 0;
  uint32_t row_count_ = 0;
  emulator::MeteredArray<Entry> entries_;
  emulator::MeteredArray<Offsets> rows_;
};

/// Whether no two lanes access the same byte.
bool are_apart(const emulator::AccessPattern& pattern);

/// Whether a new access shares no byte with any in the log, unless the two are plainly ordered. It may also
/// give false where finding out would cost more than cells do.
bool is_clear_of(const AccessLog& log, const emulator::AccessPattern& pattern, Stamp lane_zero,
                 const PlainOrder& order);

}  // namespace warpfuzz::checks
