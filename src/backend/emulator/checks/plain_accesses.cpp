#include "backend/emulator/checks/plain_accesses.hpp"

#include "backend/emulator/checks/access_history.hpp"
#include "backend/emulator/vectorised.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

constexpr std::array<Stamp, kPageBytes> kNoStamps{};

const Stamp* stamps_of(const MeteredArray<Stamp>& cells) { return cells ? cells.data() : kNoStamps.data(); }

/// A copy of what the loops need, which the compiler can see that no store to a cell changes.
struct Cells {
  explicit Cells(const PlainAccess& plain)
      : offsets(plain.access.offsets.data()),
        offset(plain.offset),
        shift(plain.access.page->history.shift),
        lane_zero(plain.lane_zero),
        lane_step(plain.lane_step),
        order(plain.order),
        adjacent(plain.access.contiguous && plain.access.use.bytes == 1U << shift) {}

  size_t index(uint32_t lane) const { return (offsets[lane] + offset) >> shift; }
  Stamp stamp(uint32_t lane) const { return lane_zero + lane * lane_step; }

  const uint32_t* offsets;
  uint32_t offset;
  uint32_t shift;
  Stamp lane_zero;
  uint64_t lane_step;
  PlainOrder order;
  bool adjacent;
};

/// Stamps `recorded` wherever it and the two other arrays hold only what is plainly ordered.
LaneMask replace_ordered(const PlainAccess& plain, LaneMask lanes, Stamp* __restrict recorded,
                         const Stamp* __restrict other, const Stamp* __restrict spare) {
  const Cells cells(plain);
  const auto is_ordered = [&](size_t cell, Stamp own) {
    return cells.order.holds(recorded[cell], own) & cells.order.holds(other[cell], own) &
           cells.order.holds(spare[cell], own);
  };
  if (cells.adjacent) {
    const size_t first = cells.index(first_lane(lanes));
    const size_t end = first + std::popcount(lanes);
    uint64_t all = ~uint64_t{0};
    Stamp own = cells.stamp(first_lane(lanes));
    for (size_t cell = first; cell < end; ++cell, own += cells.lane_step) all &= is_ordered(cell, own);
    own = cells.stamp(first_lane(lanes));
    for (size_t cell = all != 0 ? first : end; cell < end; ++cell, own += cells.lane_step)
      recorded[cell] = own;
    if (all != 0) return 0;
  }
  LaneMask left = 0;
  for (const uint32_t lane : each_lane(lanes)) {
    const size_t cell = cells.index(lane);
    const Stamp own = cells.stamp(lane);
    if (cells.order.holds_for_one(recorded[cell], own) && cells.order.holds_for_one(other[cell], own) &&
        cells.order.holds_for_one(spare[cell], own)) {
      recorded[cell] = own;
    } else {
      left |= kLaneBit[lane];
    }
  }
  return left;
}

LaneMask add_readers(const PlainAccess& plain, LaneMask lanes, const Stamp* __restrict writes,
                     Stamp* __restrict firsts, Stamp* __restrict seconds) {
  const Cells cells(plain);
  if (cells.adjacent) {
    const size_t first = cells.index(first_lane(lanes));
    const size_t end = first + std::popcount(lanes);
    uint64_t all = ~uint64_t{0};
    Stamp own = cells.stamp(first_lane(lanes));
    for (size_t cell = first; cell < end; ++cell, own += cells.lane_step)
      all &= cells.order.add_reader(writes[cell], firsts[cell], seconds[cell], own);
    if (all != 0) return 0;
  }
  const auto add_each = [&](LaneMask some) {
    LaneMask left = 0;
    for (const uint32_t lane : each_lane(some)) {
      const size_t cell = cells.index(lane);
      if (!cells.order.add_one_reader(writes[cell], firsts[cell], seconds[cell], cells.stamp(lane)))
        left |= kLaneBit[lane];
    }
    return left;
  };
  // A cell keeps only two readers, and a write that is plainly ordered for two lanes is for all of them.
  const LaneMask inner = inner_lanes(plain.access, lanes);
  const LaneMask left = add_each(lanes & ~inner);
  return left == 0 ? 0 : left | add_each(inner);
}

}  // namespace

LaneMask record_plain_stores(const PlainAccess& stores, LaneMask lanes) {
  static const auto kReplaceOrdered = vectorised<replace_ordered>();
  const AccessHistory& history = stores.access.page->history;
  return kReplaceOrdered(stores, lanes, history.last_write.data(), stamps_of(history.others[0]),
                         stamps_of(history.others[1]));
}

LaneMask record_plain_loads(MemoryMeter& meter, const PlainAccess& loads, LaneMask lanes) {
  static const auto kReplaceOrdered = vectorised<replace_ordered>();
  static const auto kAddReaders = vectorised<add_readers>();
  Page& page = *loads.access.page;
  AccessHistory& history = page.history;
  if (!history.others[1]) {
    lanes = kReplaceOrdered(loads, lanes, history.others[0].data(), stamps_of(history.last_write),
                            kNoStamps.data());
    if (lanes != 0) require_cells(meter, page, history.others[1]);
    return lanes;
  }
  return kAddReaders(loads, lanes, stamps_of(history.last_write), history.others[0].data(),
                     history.others[1].data());
}

}  // namespace warpfuzz::checks
