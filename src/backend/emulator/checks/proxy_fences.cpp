#include "backend/emulator/checks/proxy_fences.hpp"

#include "backend/emulator/execution/block.hpp"

namespace warpfuzz::checks {

using namespace emulator;

void ProxyFences::add(Warp& warp, LaneMask lanes, uint8_t covers) {
  warp.block->records.warps_differ = true;
  of_warps_[warp.block->ordinal * kWarpSize + warp.index].push_back(
      {++warp.records.clocks.now, lanes, covers});
}

std::optional<AccessTime> ProxyFences::first_after(const AccessTime& access, Covers what) const {
  const auto fences = of_warps_.find(access.block * kWarpSize + access.thread / kWarpSize);
  if (fences == of_warps_.end()) return std::nullopt;
  const auto found =
      std::find_if(std::ranges::upper_bound(fences->second, access.clock, {}, &Fence::clock),
                   fences->second.end(), [&](const Fence& fence) {
                     return (fence.covers & what) != 0 && has_lane(fence.lanes, access.thread % kWarpSize);
                   });
  if (found == fences->second.end()) return std::nullopt;
  return AccessTime{access.block, access.thread, found->clock};
}

void ProxyFences::forget_shared_memory_of(Block& block) {
  if (of_warps_.empty()) return;
  for (const Warp& warp : block.warps()) {
    const auto fences = of_warps_.find(block.ordinal * kWarpSize + warp.index);
    if (fences == of_warps_.end()) continue;
    std::erase_if(fences->second, [](const Fence& fence) { return (fence.covers & Global) == 0; });
    if (fences->second.empty()) of_warps_.erase(fences);
  }
}

}  // namespace warpfuzz::checks
