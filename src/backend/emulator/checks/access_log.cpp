#include "backend/emulator/checks/access_log.hpp"

#include <ranges>

#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr uint32_t kLongestSearch = 256;
constexpr uint32_t kMostComparisons = 8;

template <class T>
void double_room(MemoryMeter& meter, MeteredArray<T>& array) {
  constexpr size_t kLeastRoom = 8;
  MeteredArray<T> larger(meter, std::max(kLeastRoom, 2 * array.size()));
  std::copy_n(array.data(), array.size(), larger.data());
  array = std::move(larger);
}

AccessLog::Offsets unfolded(const LoggedAccess& access, const uint32_t* offsets) {
  AccessLog::Offsets narrow;
  if (access.step == LoggedAccess::kIrregular) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) narrow[lane] = offsets[lane];
    return narrow;
  }
  const auto lane_zero = static_cast<uint16_t>(access.begin - first_lane(access.lanes) * access.step);
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) narrow[lane] = lane_zero + lane * access.step;
  return narrow;
}

/// Whether some lane of one access shares a byte with a lane of another. If the two are by one warp, a lane
/// may share bytes with itself.
bool lanes_collide(const LoggedAccess& one, const AccessLog::Offsets& offsets, const LoggedAccess& other,
                   const AccessLog::Offsets& other_offsets, bool is_one_warp) {
  // Two ranges overlap if the last byte of one lies less than this far after the first of the other.
  const auto reach = static_cast<uint16_t>(one.bytes + other.bytes - 1);
  AccessLog::Offsets last_bytes;
  AccessLog::Offsets hits{};
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) last_bytes[lane] = offsets[lane] + one.bytes - 1;
  for (const uint32_t other_lane : each_lane(other.lanes)) {
    const uint16_t first_byte = other_offsets[other_lane];
#pragma GCC unroll 2
    for (uint32_t lane = 0; lane < kWarpSize; ++lane)
      hits[lane] += static_cast<uint16_t>(last_bytes[lane] - first_byte) < reach ? 1 : 0;
  }
  const LaneMask own = is_one_warp ? other.lanes : 0;
  return (one.lanes & lanes_where([&](uint32_t lane) {
            const bool meets_itself = static_cast<uint16_t>(last_bytes[lane] - other_offsets[lane]) < reach;
            return hits[lane] != ((meets_itself & has_lane(own, lane)) != 0 ? 1 : 0);
          })) != 0;
}

bool compare_own_lanes(const AccessPattern& pattern) {
  const LoggedAccess access(0, {}, pattern);
  const AccessLog::Offsets offsets = unfolded(access, pattern.offsets.data());
  return !lanes_collide(access, offsets, access, offsets, true);
}

void fit_pattern(const AccessLog::Offsets& offsets, LaneMask lanes, AccessPattern& pattern) {
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) pattern.offsets[lane] = offsets[lane];
  pattern.fit(lanes);
}

}  // namespace

void AccessLog::grow(MemoryMeter& meter, bool needs_row) {
  if (size_ == entries_.size()) double_room(meter, entries_);
  if (needs_row && row_count_ == rows_.size()) double_room(meter, rows_);
}

AccessLog::Offsets AccessLog::offsets_of(const LoggedAccess& entry) const {
  return entry.step == LoggedAccess::kIrregular ? rows_[entry.row] : unfolded(entry, nullptr);
}

AccessPattern AccessLog::pattern_of(const LoggedAccess& entry) const {
  static const auto kFit = vectorised<fit_pattern>();
  AccessPattern pattern;
  pattern.bytes = entry.bytes;
  kFit(offsets_of(entry), entry.lanes, pattern);
  return pattern;
}

bool AccessLog::search_in(const AccessLog& log, const LoggedAccess& access, const uint32_t* offsets,
                          const StampFormat& format) {
  const PlainOrder order = format.order_for(access.lane_zero, access.settled);
  uint32_t comparisons = 0;
  uint32_t steps = 0;
  for (const LoggedAccess& earlier : std::views::reverse(log.entries())) {
    if (earlier.reach <= access.begin) break;
    if (++steps > kLongestSearch) return false;
    if (!earlier.hull().overlaps(access.hull()) || order.is_settled(earlier.lane_zero, access.lane_zero))
      continue;
    const bool is_one_warp = order.is_one_thread(earlier.lane_zero, access.lane_zero);
    if (is_one_warp && earlier.is_aligned_with(access)) continue;
    if (++comparisons > kMostComparisons ||
        lanes_collide(earlier, log.offsets_of(earlier), access, unfolded(access, offsets), is_one_warp))
      return false;
  }
  return true;
}

[[gnu::noinline]] bool AccessLog::search(LoggedAccess access, const uint32_t* offsets,
                                         const StampFormat& format) const {
  static const auto kSearch = vectorised<search_in>();
  return kSearch(*this, access, offsets, format);
}

LoggedAccess* AccessLog::find(const AccessPattern& pattern, Stamp lane_zero) const {
  const LoggedAccess sought(lane_zero, {}, pattern);
  for (LoggedAccess& entry : std::views::reverse(entries())) {
    if (entry.lane_zero != lane_zero || entry.lanes != sought.lanes || entry.begin != sought.begin ||
        entry.end != sought.end || entry.step != sought.step)
      continue;
    if (entry.step != LoggedAccess::kIrregular || std::ranges::equal(rows_[entry.row], pattern.offsets))
      return &entry;
  }
  return nullptr;
}

bool are_apart(const AccessPattern& pattern) {
  static const auto kCompare = vectorised<compare_own_lanes>();
  return kCompare(pattern);
}

}  // namespace warpfuzz::checks
