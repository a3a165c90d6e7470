#include "backend/emulator/checks/cells.hpp"
#include "backend/emulator/checks/data_race.hpp"

/// The race detector's part in asynchronous copies, which are all that a barrier leaves of the history of
/// shared memory.
namespace warpfuzz::checks {

using namespace emulator;

void RaceDetector::on_copy_started(const Access& access) {
  if (!reports_) return;
  Warp& warp = access.warp;
  record(access, access, StampWrite | StampInFlight, access.lanes);
  warp.records.copies.push_back(
      {access,
       {},
       access.page,
       stamp_for(warp, warp.site_of(access.instruction), StampWrite | StampInFlight)});
}

void RaceDetector::on_copies_awaited(Warp& warp, LaneMask lanes, uint32_t age) {
  for (CopyInFlight& copy : warp.records.copies) {
    const LaneMask landing =
        lanes & copy.pattern.lanes & lanes_where([&](uint32_t lane) { return copy.ages[lane] >= age; });
    if (landing == copy.pattern.lanes) {
      land(warp, copy, copy.pattern);
      copy.pattern.lanes = 0;
    } else if (landing != 0) {
      land(warp, copy, copy.pattern.part(landing));
      copy.pattern = copy.pattern.part(copy.pattern.lanes & ~landing);
    }
  }
  std::erase_if(warp.records.copies, [](const CopyInFlight& copy) { return copy.pattern.lanes == 0; });
}

void RaceDetector::land(const Warp& warp, const CopyInFlight& copy, const AccessPattern& pattern) {
  const Stamp landed = stamp_for(warp, format_.site_of(copy.lane_zero), StampWrite);
  if (LoggedAccess* logged = copy.page->records.history.stores.find(pattern, copy.lane_zero)) {
    logged->lane_zero = landed;
    return;
  }
  const Cells cells = cells_for(*copy.page, pattern);
  for (const uint32_t lane : each_lane(pattern.lanes)) {
    const uint64_t steps = lane * format_.lane_step();
    cells.for_each_stamp(pattern.range_of(lane), [&](Stamp& stamp) {
      if (stamp == copy.lane_zero + steps) stamp = landed + steps;
    });
  }
}

void RaceDetector::on_block_barrier(Block& block) {
  if (!reports_) return;
  for (const MemoryObject& variable : block.shared)
    variable.for_each_page([](Page& page) { page.records.history.clear(); });
  for (const Warp& warp : block.warps()) {
    for (const CopyInFlight& copy : warp.records.copies) {
      AccessHistory& history = copy.page->records.history;
      history.form = HistoryForm::Logs;
      history.stores.append(meter_, {copy.lane_zero, settled_for(warp), copy.pattern},
                            copy.pattern.offsets.data(), UINT32_MAX);
    }
  }
}

}  // namespace warpfuzz::checks
