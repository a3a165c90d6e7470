#include "backend/emulator/checks/early_accesses.hpp"

#include "backend/emulator/checks/footprint.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

void EarlyAccesses::on_wait(Warp& warp, LaneMask lanes) {
  LaneMask& past = warp.records.async().past_dependency;
  for (const uint32_t lane : each_lane(lanes & ~past)) {
    const AccessTime now = {warp.block->ordinal, warp.index * kWarpSize + lane, warp.records.clocks.now};
    warp.block->records.async().dependency_waits.push_back(now);
    if (!first_wait_) first_wait_ = now;
  }
  past |= lanes;
}

LaneMask EarlyAccesses::early_lanes(const Warp& warp, const MemoryUse& use, LaneMask lanes) {
  if (use.non_coherent || !first_wait_) return lanes;
  LaneMask& past = warp.block->warps()[warp.index].records.async().past_dependency;
  for (const uint32_t lane : each_lane(lanes & ~past)) {
    const auto precedes = [&](const AccessTime& wait) {
      return launch_.records.order.precedes(wait, warp, lane, false);
    };
    const auto has_told = [&](Block* peer) {
      return std::ranges::any_of(peer->records.async().dependency_waits, precedes);
    };
    if (precedes(*first_wait_) || std::ranges::any_of(warp.block->cluster, has_told)) past |= kLaneBit[lane];
  }
  return lanes & ~past;
}

TouchedBytes& EarlyAccesses::touched(const Page& page, uint32_t flags) {
  return pages_[page.address][flags & (StampWrite | StampStrong)];
}

void EarlyAccesses::add(const Page& page, const AccessPattern& pattern, LaneMask lanes, uint32_t flags,
                        uint32_t site) {
  if (lanes != 0) touched(page, flags).add(launch_.machine.memory.meter(), pattern.part(lanes), site);
}

void EarlyAccesses::add_range(const Page& page, ByteRange range, uint32_t flags, uint32_t site) {
  touched(page, flags).add(launch_.machine.memory.meter(), range, site);
}

void EarlyAccesses::add_run(const Warp& warp, const Instruction& in, const Page& page, const Run& run,
                            uint32_t flags) {
  const LaneMask lanes = early_lanes(warp, in.memory, run.lanes());
  if (lanes == run.lanes()) return add_range(page, run.hull, flags, warp.site_of(in));
  for (const uint32_t lane : each_lane(lanes)) {
    const uint32_t offset = run.hull.begin + (lane - run.first_lane) * run.step;
    add_range(page, {offset, offset + run.bytes}, flags, warp.site_of(in));
  }
}

std::vector<TouchedRange> EarlyAccesses::footprint() {
  Footprint joined(true);
  for (auto& page : pages_) {
    for (size_t kind = 0; kind < page.second.size(); ++kind) {
      page.second[kind].for_each_run([&](ByteRange run, uint32_t site) {
        joined.add({page.first + run.begin, page.first + run.end, static_cast<AccessKind>(kind), site});
      });
    }
  }
  return std::move(joined).ranges();
}

}  // namespace warpfuzz::checks
