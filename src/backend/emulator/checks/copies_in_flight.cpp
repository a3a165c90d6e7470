#include "backend/emulator/checks/cells.hpp"
#include "backend/emulator/checks/data_race.hpp"
#include "backend/emulator/execution/launch.hpp"

/// The race detector's part in `cp.async` and its kin, which use the generic proxy and so have stamps as
/// threads do.
namespace warpfuzz::checks {

using namespace emulator;

void RaceDetector::on_copy_started(const Access& access) {
  Warp& warp = access.warp;
  const uint32_t flags = flags_of(access.use) | (access.use.writes ? StampWrite : 0) | StampInFlight;
  record(access, access, flags, access.lanes);
  if (access.page->records.history.form == HistoryForm::Unwatched) return;
  warp.records.copies.push_back({access,
                                 &access.instruction,
                                 {},
                                 access.page,
                                 stamp_for(warp, warp.site_of(access.instruction), flags)});
}

void RaceDetector::on_copies_awaited(Warp& warp, LaneMask lanes, uint32_t age) {
  for (CopyInFlight& copy : warp.records.copies) {
    restamp(
        copy, lanes & lanes_where([&](uint32_t lane) { return copy.ages[lane] >= age; }),
        stamp_for(warp, format_.site_of(copy.lane_zero), copy.lane_zero & (kStampFlags & ~StampInFlight)));
  }
  std::erase_if(warp.records.copies, [](const CopyInFlight& copy) { return copy.pattern.lanes == 0; });
  // The groups of the copies that mbarriers have taken are not kept, so any wait counts for those.
  if (!warp.records.asynchronous || warp.records.asynchronous->bindings == 0) return;
  LaneClocks counts{};
  for (const uint32_t lane : each_lane(lanes)) counts[lane] = warp.records.asynchronous->bindings;
  HappensBefore& order = launch_.records.order;
  order.learn(warp, lanes,
              {order.news_of(key_of(Clocked::BoundCopies, warp.block->ordinal, warp.index), counts)},
              Scope::Block, true);
}

VectorClock RaceDetector::bind_copies(Warp& warp, LaneMask lanes, const Instruction* only) {
  const uint32_t binding = warp.records.async().bindings++;
  for (CopyInFlight& copy : warp.records.copies) {
    if (only != nullptr && only->statement != copy.instruction->statement) continue;
    restamp(copy, lanes,
            format_.make(warp.block->ordinal, binding, warp.index * kWarpSize,
                         format_.site_of(copy.lane_zero), copy.lane_zero & kStampFlags));
  }
  std::erase_if(warp.records.copies, [](const CopyInFlight& copy) { return copy.pattern.lanes == 0; });
  LaneClocks counts{};
  for (const uint32_t lane : each_lane(lanes)) counts[lane] = binding + 1;
  return launch_.records.order.news_of(key_of(Clocked::BoundCopies, warp.block->ordinal, warp.index), counts);
}

void RaceDetector::restamp(CopyInFlight& copy, LaneMask lanes, Stamp lane_zero) {
  const auto replace = [&](const AccessPattern& pattern) {
    if (LoggedAccess* logged =
            copy.page->records.history.log_for(copy.lane_zero).find(pattern, copy.lane_zero)) {
      logged->lane_zero = lane_zero;
      return;
    }
    const Cells cells = cells_for(*copy.page, pattern);
    for (const uint32_t lane : each_lane(pattern.lanes)) {
      const uint64_t steps = lane * format_.lane_step();
      cells.for_each_stamp(pattern.range_of(lane), [&](Stamp& stamp) {
        if (stamp == copy.lane_zero + steps) stamp = lane_zero + steps;
      });
    }
  };
  lanes &= copy.pattern.lanes;
  if (lanes == 0) return;
  if (lanes == copy.pattern.lanes) {
    replace(copy.pattern);
    copy.pattern.lanes = 0;
  } else {
    replace(copy.pattern.part(lanes));
    copy.pattern = copy.pattern.part(copy.pattern.lanes & ~lanes);
  }
}

void RaceDetector::on_block_barrier(Block& block) {
  if (!reports_ || launch_.kernel.is_asynchronous) return;
  for (const MemoryObject& variable : block.shared)
    variable.for_each_page([](Page& page) { page.records.history.clear(); });
  for (const Warp& warp : block.warps()) {
    for (const CopyInFlight& copy : warp.records.copies) {
      if (window_of(copy.page->address) != kSharedWindow) continue;
      AccessHistory& history = copy.page->records.history;
      history.form = HistoryForm::Logs;
      history.stores.append(meter_, {copy.lane_zero, settled_for(warp), copy.pattern},
                            copy.pattern.offsets.data(), UINT32_MAX);
    }
  }
}

}  // namespace warpfuzz::checks
