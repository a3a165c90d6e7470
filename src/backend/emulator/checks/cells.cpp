#include "backend/emulator/checks/cells.hpp"

#include <utility>

#include "backend/emulator/memory/addresses.hpp"
#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr std::array<Stamp, kPageBytes> kNoStamps{};

const Stamp* stamps_of(const MeteredArray<Stamp>& cells) { return cells ? cells.data() : kNoStamps.data(); }

void split_cells(MemoryMeter& meter, MeteredArray<Stamp>& cells, uint32_t halvings) {
  if (!cells) return;
  MeteredArray<Stamp> finer(meter, cells.size() << halvings);
  for (size_t cell = 0; cell < finer.size(); ++cell) finer[cell] = cells[cell >> halvings];
  cells = std::move(finer);
}

/// How many kinds of later access it conflicts with.
int danger_of(Stamp stamp) {
  if ((stamp & StampDoubtful) != 0) return 0;
  return ((stamp & StampStrong) != 0 ? 1 : 3) + ((stamp & StampWrite) != 0 ? 1 : 0);
}

/// One cell for each lane. It is passed by value, so that the compiler sees that no store to a cell changes
/// it.
struct LaneCells {
  const uint32_t* offsets;
  uint32_t shift;
  uint32_t part;
  Stamp lane_zero;
  uint64_t lane_step;
  PlainOrder order;

  size_t index(uint32_t lane) const { return (offsets[lane] >> shift) + part; }
  Stamp stamp(uint32_t lane) const { return lane_zero + lane * lane_step; }
};

LaneMask record_stores(const LaneCells cells, LaneMask lanes, Stamp* __restrict writes,
                       const Stamp* __restrict firsts, const Stamp* __restrict seconds) {
  LaneMask left = 0;
  for (const uint32_t lane : each_lane(lanes)) {
    const size_t cell = cells.index(lane);
    const Stamp own = cells.stamp(lane);
    if (cells.order.holds(writes[cell], own) && cells.order.holds(firsts[cell], own) &&
        cells.order.holds(seconds[cell], own)) {
      writes[cell] = own;
    } else {
      left |= kLaneBit[lane];
    }
  }
  return left;
}

/// Whether a place is empty, or holds an access of the same kind.
bool is_peer(Stamp other, Stamp own) { return other == 0 || ((other ^ own) & kStampFlags) == 0; }

/// Many threads may read one cell, or update it atomically. Of such peers this keeps the two that lie
/// furthest apart, but for one that is ordered before `own`. It gives false if it needs `second`, and that is
/// null.
bool keep_peer(Stamp peer, Stamp& first, Stamp* second, Stamp own, const PlainOrder& order) {
  if (order.holds(first, own)) {
    first = peer;
    return true;
  }
  if (second == nullptr) return false;
  const bool is_further = ((peer ^ first) & order.thread_bits) > ((*second ^ first) & order.thread_bits);
  *second = is_further || order.holds(*second, own) ? peer : *second;
  return true;
}

/// `seconds` may be null. `strong_bits` tell the writes that the loads cannot race with, if they are atomic.
LaneMask record_loads(const LaneCells cells, LaneMask lanes, const Stamp* __restrict writes,
                      Stamp* __restrict firsts, Stamp* __restrict seconds, uint64_t strong_bits) {
  LaneMask left = 0;
  for (const uint32_t lane : each_lane(lanes)) {
    const size_t cell = cells.index(lane);
    const Stamp own = cells.stamp(lane);
    Stamp* const second = seconds == nullptr ? nullptr : &seconds[cell];
    const bool is_simple =
        is_peer(firsts[cell], own) && (second == nullptr || is_peer(*second, own)) &&
        (cells.order.holds(writes[cell], own) || (writes[cell] & strong_bits) == StampStrong);
    if (!is_simple || !keep_peer(own, firsts[cell], second, own, cells.order)) left |= kLaneBit[lane];
  }
  return left;
}

/// `firsts` and `seconds` may be null.
LaneMask record_atomics(const LaneCells cells, LaneMask lanes, Stamp* __restrict writes,
                        Stamp* __restrict firsts, Stamp* __restrict seconds) {
  LaneMask left = 0;
  for (const uint32_t lane : each_lane(lanes)) {
    const size_t cell = cells.index(lane);
    const Stamp own = cells.stamp(lane);
    const Stamp last = writes[cell];
    Stamp* const second = seconds == nullptr ? nullptr : &seconds[cell];
    const bool is_simple = is_peer(last, own) && (firsts == nullptr || is_peer(firsts[cell], own)) &&
                           (second == nullptr || is_peer(*second, own));
    if (is_simple && (cells.order.holds(last, own) ||
                      (firsts != nullptr && keep_peer(last, firsts[cell], second, own, cells.order)))) {
      writes[cell] = own;
    } else {
      left |= kLaneBit[lane];
    }
  }
  return left;
}

/// Gives the lanes that lie between two others which access the same bytes.
LaneMask inner_lanes(const AccessPattern& pattern) {
  LaneMask as_next = 0;
  for (uint32_t lane = 0; lane + 1 < kWarpSize; ++lane)
    as_next |= kLaneBit[lane] & (pattern.offsets[lane] == pattern.offsets[lane + 1] ? kAllLanes : 0);
  as_next &= pattern.lanes & (pattern.lanes >> 1);
  return as_next & (as_next << 1);
}

}  // namespace

Stamp* Cells::require(MeteredArray<Stamp>& cells) {
  if (!cells) {
    cells = MeteredArray<Stamp>(meter_, count_in(page_));
    std::fill_n(cells.data(), cells.size(), 0);
  }
  return cells.data();
}

void Cells::fit(uint32_t bytes) {
  const std::array logs = {&history_.stores, &history_.atomics, &history_.loads};
  if (history_.form == HistoryForm::Cells) {
    if (1U << history_.shift <= bytes) return;
    for (MeteredArray<Stamp>* cells : history_.cell_arrays())
      split_cells(meter_, *cells, history_.shift - std::countr_zero(bytes));
  }
  for (const AccessLog* log : logs) {
    for (const LoggedAccess& entry : log->entries()) bytes = std::min<uint32_t>(bytes, entry.bytes);
  }
  history_.form = HistoryForm::Cells;
  history_.shift = std::countr_zero(bytes);
  for (AccessLog* log : logs) {
    spread(*log);
    // Shared memory returns to its logs at the next barrier.
    window_of(page_.address) == kSharedWindow ? log->clear() : void(*log = {});
  }
}

/// No two logged accesses race. One may seem unordered with a later store, which is spread before it.
void Cells::spread(const AccessLog& log) {
  for (const LoggedAccess& entry : log.entries()) {
    const AccessPattern pattern = log.pattern_of(entry);
    const PlainOrder order = format_.order_for(entry.lane_zero, entry.settled);
    history_.has_write |= (entry.lane_zero & StampWrite) != 0;
    for (uint32_t part = 0; part < pattern.bytes >> history_.shift; ++part) {
      for (const uint32_t lane : each_lane(record_plainly(pattern, part, entry.lane_zero, order)))
        record((pattern.offsets[lane] >> history_.shift) + part,
               entry.lane_zero + lane * format_.lane_step());
    }
  }
}

LaneMask Cells::record_plainly(const AccessPattern& pattern, uint32_t part, Stamp lane_zero,
                               const PlainOrder& order) {
  static const auto kInnerLanes = vectorised<inner_lanes>();
  static const auto kRecordStores = vectorised<record_stores>();
  static const auto kRecordLoads = vectorised<record_loads>();
  static const auto kRecordAtomics = vectorised<record_atomics>();
  const LaneCells cells{pattern.offsets.data(), history_.shift, part, lane_zero, format_.lane_step(), order};
  MeteredArray<Stamp>& first = history_.others[0];
  const MeteredArray<Stamp>& second = history_.others[1];
  if ((lane_zero & (StampWrite | StampStrong)) == StampWrite)
    return kRecordStores(cells, pattern.lanes, require(history_.last_write), stamps_of(first),
                         stamps_of(second));

  const uint64_t scope_bit = window_of(page_.address) == kSharedWindow ? 0 : StampNarrowScope;
  if ((lane_zero & scope_bit) != 0) return pattern.lanes;
  // Of the lanes that share a cell, only the first two and the last are recorded, which is all that it has
  // room for.
  const LaneMask inner = pattern.contiguous ? 0 : kInnerLanes(pattern);
  const LaneMask spare = inner & inner << 1;
  const LaneMask left =
      (lane_zero & StampWrite) != 0
          ? kRecordAtomics(cells, pattern.lanes & ~spare, require(history_.last_write), first.data(),
                           second.data())
          : kRecordLoads(cells, pattern.lanes & ~spare, stamps_of(history_.last_write), require(first),
                         second.data(), (lane_zero & StampStrong) != 0 ? StampStrong | scope_bit : 0);
  // What is plainly ordered for those is for all of them.
  return left == 0 ? 0 : left | spare;
}

void Cells::record(uint32_t cell, Stamp stamp) {
  if ((stamp & StampWrite) != 0) std::swap(require(history_.last_write)[cell], stamp);
  if (stamp == 0) return;
  Stamp& first = require(history_.others[0])[cell];
  if (first == 0) {
    first = stamp;
    return;
  }
  Stamp& second = require(history_.others[1])[cell];
  if (second != 0 && danger_of(second) > danger_of(first)) std::swap(first, second);
  // Of two accesses that are far apart, a third thread is unordered with at least one.
  const auto worth = [&](Stamp other) { return std::pair(danger_of(other), format_.distance(other, first)); };
  if (second == 0 || worth(stamp) > worth(second)) second = stamp;
}

}  // namespace warpfuzz::checks
