#include "backend/emulator/checks/mbarriers.hpp"

#include <fmt/core.h>

#include "backend/emulator/checks/bad_address.hpp"
#include "backend/emulator/checks/clusters.hpp"
#include "backend/emulator/checks/sync_misuse.hpp"
#include "backend/emulator/execution/launch.hpp"
#include "backend/emulator/memory/mbarrier_state.hpp"
#include "support/errors.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

Completion initialisation_of(const MbarrierRecord& mbarrier) {
  return {mbarrier.phase.key, mbarrier.phase.lane, mbarrier.first_phase - 1};
}

std::string describe_lack(const MbarrierState& state) {
  const int64_t bytes = state.bytes_due;
  const std::string arrivals =
      fmt::format("lacks {} of its {} arrivals", uint64_t{state.pending}, uint64_t{state.expected});
  const std::string counted = bytes > 0
                                  ? fmt::format("expects {} more bytes than copies have brought", bytes)
                                  : fmt::format("has had {} more bytes than it was told to expect", -bytes);
  return bytes == 0 ? arrivals : state.pending == 0 ? counted : arrivals + " and " + counted;
}

}  // namespace

void initialise_mbarrier(const Access& access, uint32_t lane) {
  const Launch& launch = *access.warp.launch;
  auto& mbarriers = access.owner->records.async().mbarriers;
  const auto number = static_cast<uint32_t>(mbarriers.size());
  const auto [entry, added] = mbarriers.try_emplace(access.location(lane));
  if (added && number == kMostMbarriers)
    throw Refusal(
        fmt::format("a block of {} has more than {} mbarriers", launch.kernel.info.name, kMostMbarriers));
  Completion phase = added ? Completion{key_of(Clocked::Mbarriers, access.owner->ordinal, number / kWarpSize),
                                        number % kWarpSize}
                           : entry->second.phase;
  ++phase.count;
  entry->second = {phase, true,
                   launch.records.races.stamp_of(access.warp, access.instruction, lane, StampWrite),
                   phase.count};
}

MbarrierRecord* use_mbarrier(const Access& access, LaneMask lanes) {
  const Warp& warp = access.warp;
  const LaunchRecords& records = warp.launch->records;
  const uint32_t lead = first_lane(lanes);
  auto& mbarriers = access.owner->records.async().mbarriers;
  const auto found = mbarriers.find(access.location(lead));
  if (found == mbarriers.end() || !found->second.is_valid) {
    Finding unused;
    report_misuse(
        warp, access.instruction, lead,
        fmt::format("the mbarrier at {} {}", describe_address(warp, access.location(lead), unused),
                    found == mbarriers.end()
                        ? "has not been initialised; mbarrier.init must come first, and then a barrier"
                        : "has been invalidated"));
    return nullptr;
  }
  MbarrierRecord& mbarrier = found->second;
  const auto stamp = [&](uint32_t lane) {
    return records.races.stamp_of(warp, access.instruction, lane,
                                  StampStrong | (access.use.writes ? StampWrite : 0));
  };
  for (const uint32_t lane :
       each_lane(lanes & ~records.order.lanes_knowing(initialisation_of(mbarrier), warp, lanes))) {
    if (!records.races.is_ordered(mbarrier.initialised_by, warp, lane))
      report_race(warp, records.races.format(), stamp(lane), mbarrier.initialised_by, access.location(lead),
                  Conflict::Unordered);
  }
  if (access.owner != warp.block) {
    mbarrier.last_remote = peer_access(access, lead);
    mbarrier.phase_of_last_remote = mbarrier.phase;
  }
  return &mbarrier;
}

void complete_phase(HappensBefore& order, MbarrierRecord& mbarrier) {
  const VectorClock news = order.news_of(mbarrier.phase);
  order.add(mbarrier.gathering.all, news);
  order.add(mbarrier.gathering.in_cluster, news);
  mbarrier.completed = mbarrier.gathering;
  mbarrier.is_awaited = false;
  ++mbarrier.phase.count;
}

void release_initialisations(Warp& warp, LaneMask lanes) {
  LaunchRecords& records = warp.launch->records;
  for (const auto& entry : warp.block->records.async().mbarriers) {
    const MbarrierRecord& mbarrier = entry.second;
    const LaneMask knowing = lanes & lanes_where([&](uint32_t lane) {
                               return records.races.is_ordered(mbarrier.initialised_by, warp, lane);
                             });
    const VectorClock news = knowing == 0 ? nullptr : records.order.news_of(initialisation_of(mbarrier));
    records.order.learn(warp, knowing, {news, news}, Scope::Block, false);
  }
}

bool describe_awaited_mbarriers(Block& block, Finding& finding) {
  constexpr int kMostDescribed = 3;
  const Warp& warp = block.warps().front();
  int described = 0;
  for (const auto& [address, mbarrier] : block.records.async().mbarriers) {
    if (!mbarrier.is_awaited || described++ >= kMostDescribed) continue;
    MbarrierState state{};
    block.shared[warp.launch->kernel.shared_variable_at(address)].read(
        address, std::as_writable_bytes(std::span(&state, 1)));
    Finding unused;
    finding.message += fmt::format("\nthreads wait for phase {} of the mbarrier at {}, which {}",
                                   mbarrier.phase.count - mbarrier.first_phase,
                                   describe_address(warp, address, unused), describe_lack(state));
    const bool is_about_bytes = state.bytes_due != 0 && mbarrier.last_expectation != 0;
    finding.sites.push_back(is_about_bytes ? site_of("expected bytes", warp, mbarrier.last_expectation)
                                           : site_of("expected arrivals", warp, mbarrier.initialised_by));
  }
  return described != 0;
}

}  // namespace warpfuzz::checks
