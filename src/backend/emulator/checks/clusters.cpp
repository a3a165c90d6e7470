#include "backend/emulator/checks/clusters.hpp"

#include <fmt/core.h>

#include "backend/emulator/checks/bad_address.hpp"
#include "backend/emulator/checks/sync_misuse.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

namespace {

void report_exit(Block& block, Stamp user, uint64_t address, std::string_view remedy) {
  const Warp& warp = block.warps().front();
  const Launch& launch = *warp.launch;
  if (!launch.machine.reporter.is_new(launch, FindingKind::DataRace, place_of(launch, user))) return;
  const AsyncBlockRecords& records = block.records.async();
  Finding finding{
      .kind = FindingKind::DataRace,
      .sites = {site_of(describe_access(launch, user), warp, user),
                site_of("exit", launch, block.ordinal, records.last_exiting_thread, *records.last_exit)}};
  finding.message = fmt::format("a block may exit, and lose its shared memory, before the {} at {}; {}",
                                finding.sites[0].role, describe_address(warp, address, finding), remedy);
  launch.machine.reporter.report(launch, std::move(finding));
}

}  // namespace

PeerAccess peer_access(const Access& access, uint32_t lane) {
  const Warp& warp = access.warp;
  return {warp.launch->records.races.stamp_of(
              warp, access.instruction, lane,
              (access.use.writes ? StampWrite : 0) | (access.use.strong ? StampStrong : 0)),
          access.location(lane),
          warp.block->cluster_phase + (has_lane(warp.at_cluster_barrier, lane) ? 1 : 0)};
}

void visit_peer(const Access& access) {
  const Warp& warp = access.warp;
  const uint32_t lead = first_lane(access.lanes);
  const auto& known = warp.records.clocks.known;
  if (warp.block->records.async().awaited_cluster_phases == 0 && !warp.block->records.known.acquired &&
      !(known && (*known)[lead].acquired))
    report_misuse(warp, access.instruction, lead,
                  "a peer's shared memory is used before that block is known to have started; a cluster "
                  "barrier must come first");
  // These have a completion, which is looked at instead.
  if (access.use.agent != Agent::Thread || access.use.is_mbarrier) return;
  for (const uint32_t lane : each_lane(access.lanes))
    access.owner->records.async().visitors[{warp.block->ordinal, warp.index * kWarpSize + lane}] =
        peer_access(access, lane);
}

void judge_exit(Block& block) {
  constexpr std::string_view kNeedsBarrier =
      "that is by a peer, so the cluster needs a barrier before its blocks end";
  const Warp& warp = block.warps().front();
  LaunchRecords& launch = warp.launch->records;
  const AsyncBlockRecords& records = block.records.async();
  launch.order.pool_knowledge(block);
  const auto is_over = [&](const Completion& completion) {
    return launch.order.lanes_knowing(completion, warp, 1) != 0;
  };
  const auto is_before_barrier = [&](const PeerAccess& access) {
    return access.cluster_phase < records.awaited_cluster_phases;
  };
  for (const auto& [thread, access] : records.visitors) {
    if (!is_before_barrier(access) && !launch.races.is_ordered(access.stamp, warp, 0))
      report_exit(block, access.stamp, access.address, kNeedsBarrier);
  }
  for (const auto& [address, mbarrier] : records.mbarriers) {
    const PeerAccess& access = mbarrier.last_remote;
    if (access.stamp != 0 && !is_before_barrier(access) && !is_over(mbarrier.phase_of_last_remote))
      report_exit(block, access.stamp, address,
                  "that is a peer's use of an mbarrier, so the block must wait for that phase, or for a "
                  "cluster barrier");
  }
  for (const MemoryObject& variable : block.shared) {
    variable.for_each_page([&](const Page& page) {
      const AsyncHistory* history = page.records.history.asynchronous.get();
      if (history == nullptr) return;
      for (const auto* accesses : {&history->reads, &history->writes}) {
        for (const AsyncAccess& access : *accesses) {
          // A product that nobody waits for has no effect.
          if (access.completion.key != products_key(block.ordinal) && !is_over(access.completion))
            report_exit(block, access.stamp, page.address + access.chunks.first(),
                        remedy_for(*warp.launch, access.stamp));
        }
      }
    });
  }
}

}  // namespace warpfuzz::checks
