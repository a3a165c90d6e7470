#include "backend/emulator/checks/access_log.hpp"

#include <ranges>

#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr size_t kLongestSearchedLog = 256;
constexpr uint32_t kMostComparisons = 8;

template <class T>
void double_room(MemoryMeter& meter, MeteredArray<T>& array) {
  constexpr size_t kLeastRoom = 8;
  MeteredArray<T> larger(meter, std::max(kLeastRoom, 2 * array.size()));
  std::copy_n(array.data(), array.size(), larger.data());
  array = std::move(larger);
}

/// Whether some lane of an earlier access shares a byte with a lane of `later`. If the two are by one warp, a
/// lane may share bytes with itself.
bool lanes_collide(const AccessLog::Offsets& offsets, LaneMask lanes, uint32_t bytes,
                   const AccessPattern& later, bool is_one_warp) {
  // Two ranges overlap if the last byte of one lies less than this far after the first of the other.
  const auto reach = static_cast<uint16_t>(bytes + later.bytes - 1);
  AccessLog::Offsets last_bytes;
  AccessLog::Offsets hits{};
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) last_bytes[lane] = offsets[lane] + bytes - 1;
  for (const uint32_t other : each_lane(later.lanes)) {
    const auto first_byte = static_cast<uint16_t>(later.offsets[other]);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      hits[lane] += static_cast<uint16_t>(last_bytes[lane] - first_byte) < reach ? 1 : 0;
  }
  const LaneMask own = is_one_warp ? later.lanes : 0;
  return (lanes & lanes_where([&](uint32_t lane) {
            const bool meets_itself = static_cast<uint16_t>(last_bytes[lane] - later.offsets[lane]) < reach;
            return hits[lane] != (meets_itself & has_lane(own, lane) ? 1 : 0);
          })) != 0;
}

bool compare_own_lanes(const AccessPattern& pattern) {
  uint32_t descents = pattern.lanes != kAllLanes ? 1 : 0;
  for (uint32_t lane = 0; lane + 1 < kWarpSize; ++lane)
    descents |= pattern.offsets[lane] >= pattern.offsets[lane + 1] ? 1 : 0;
  if (descents == 0) return true;
  AccessLog::Offsets offsets;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) offsets[lane] = pattern.offsets[lane];
  return !lanes_collide(offsets, pattern.lanes, pattern.bytes, pattern, true);
}

/// Whether each lane has the same bytes in two contiguous accesses, as in `x[i] += 1`.
bool are_aligned(const AccessLog::Entry& earlier, const AccessPattern& later) {
  return earlier.contiguous && later.contiguous && earlier.bytes == later.bytes &&
         earlier.begin - first_lane(earlier.lanes) * later.bytes ==
             later.hull.begin - first_lane(later.lanes) * later.bytes;
}

bool search_log(const AccessLog& log, const AccessPattern& pattern, Stamp lane_zero,
                const PlainOrder& order) {
  uint32_t comparisons = 0;
  for (const AccessLog::Entry& earlier : log.entries()) {
    if (!earlier.hull().overlaps(pattern.hull) || order.is_settled(earlier.lane_zero, lane_zero)) continue;
    const bool is_one_warp = order.is_one_thread(earlier.lane_zero, lane_zero);
    if (is_one_warp && are_aligned(earlier, pattern)) continue;
    if (++comparisons > kMostComparisons ||
        lanes_collide(log.offsets_of(earlier), earlier.lanes, earlier.bytes, pattern, is_one_warp))
      return false;
  }
  return true;
}

void unfold_entry(const AccessLog& log, const AccessLog::Entry& entry, AccessPattern& pattern) {
  const AccessLog::Offsets offsets = log.offsets_of(entry);
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) pattern.offsets[lane] = offsets[lane];
  pattern.bytes = entry.bytes;
  pattern.fit(entry.lanes);
}

}  // namespace

void AccessLog::grow(MemoryMeter& meter, bool needs_row) {
  if (size_ == entries_.size()) double_room(meter, entries_);
  if (needs_row && row_count_ == rows_.size()) double_room(meter, rows_);
}

AccessPattern AccessLog::pattern_of(const Entry& entry) const {
  static const auto kUnfold = vectorised<unfold_entry>();
  AccessPattern pattern;
  kUnfold(*this, entry, pattern);
  return pattern;
}

AccessLog::Entry* AccessLog::find(const AccessPattern& pattern, Stamp lane_zero) const {
  for (Entry& entry : std::views::reverse(entries())) {
    if (entry.lane_zero != lane_zero || entry.lanes != pattern.lanes || entry.begin != pattern.hull.begin ||
        entry.end != pattern.hull.end || entry.contiguous != pattern.contiguous)
      continue;
    if (entry.fills_hull() || std::ranges::equal(rows_[entry.row], pattern.offsets)) return &entry;
  }
  return nullptr;
}

bool are_apart(const AccessPattern& pattern) {
  static const auto kCompare = vectorised<compare_own_lanes>();
  return kCompare(pattern);
}

bool is_clear_of(const AccessLog& log, const AccessPattern& pattern, Stamp lane_zero,
                 const PlainOrder& order) {
  static const auto kSearch = vectorised<search_log>();
  return log.entries().size() <= kLongestSearchedLog && kSearch(log, pattern, lane_zero, order);
}

}  // namespace warpfuzz::checks
