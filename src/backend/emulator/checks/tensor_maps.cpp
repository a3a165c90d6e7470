#include "backend/emulator/checks/tensor_maps.hpp"

#include <fmt/core.h>

#include "backend/emulator/checks/bad_address.hpp"
#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::checks {

using namespace emulator;

void report_bad_operand(const Warp& warp, const Instruction& in, uint32_t lane, FindingKind kind,
                        std::string message) {
  fail_at(std::string(mnemonic_of(in)), warp, lane, in, {kind, std::move(message)},
          kind == FindingKind::Misaligned ? LaunchStatus::MisalignedAddress : LaunchStatus::IllegalAddress);
}

void judge_tensor_map(const Access& access, uint64_t address, const TensorMap& map) {
  const Warp& warp = access.warp;
  const Launch& launch = *warp.launch;
  const uint32_t lane = first_lane(access.lanes);
  const auto& acquired = warp.block->records.async().acquired_maps;
  if (const auto found = acquired.find(address);
      access.space != ptx::Space::Global || (found != acquired.end() && found->second == map))
    return;
  const uint32_t end = access.range_of(lane).end;
  const ByteRange bytes = {end - std::min<uint32_t>(end, sizeof map), end};
  access.page->records.touched[static_cast<size_t>(AccessKind::Write)].for_each_run(
      [&](ByteRange run, uint32_t site) {
        if (!run.overlaps(bytes) || !launch.machine.reporter.is_new(launch, FindingKind::DataRace,
                                                                    place_of(access.instruction, warp.frame)))
          return;
        Finding finding{.kind = FindingKind::DataRace,
                        .sites = {site_of("tensor copy", warp, lane, access.instruction),
                                  {"write", source_stack(launch.kernel.memory_sites[site])}}};
        finding.message = fmt::format(
            "the launch has written the tensor map at {}, but the block has not acquired it since; that "
            "needs fence.proxy.tensormap::generic.acquire",
            describe_address(warp, address, finding));
        launch.machine.reporter.report(launch, std::move(finding));
      });
}

}  // namespace warpfuzz::checks
