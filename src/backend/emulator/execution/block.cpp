#include "backend/emulator/execution/block.hpp"

#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::emulator {

void Block::prepare_shared_memory(Launch& launch) {
  const std::vector<SharedVariable>& variables = launch.kernel.shared_variables;
  MemoryMeter& meter = launch.machine.memory.meter();
  while (shared.size() > variables.size()) shared.pop_back();
  for (uint32_t index = 0; index < variables.size(); ++index) {
    const uint64_t size =
        index == Kernel::kDynamicShared ? launch.shape.dynamic_shared_bytes : variables[index].size;
    const uint64_t base = generic_address(kSharedWindow, variables[index].address);
    if (index == shared.size()) shared.emplace_back(meter, base, size);
    if (shared[index].size() != size || shared[index].base() != base)
      shared[index] = MemoryObject(meter, base, size);
    shared[index].recycle();
    if (variables[index].is_reserved) shared[index].zero(base, size);
  }
}

void Block::start(Launch& launch, uint64_t new_ordinal) {
  ordinal = new_ordinal;
  position = position_in(launch.shape.grid, ordinal);
  live_threads = launch.shape.block.volume();
  for (const uint32_t number : each_lane(std::exchange(busy_barriers, 0))) barriers[number] = {};
  cluster_phase = 0;
  records.reset();
  prepare_shared_memory(launch);
  warp_count_ = round_up(live_threads, kWarpSize) / kWarpSize;
  if (warps_.size() < warp_count_) warps_.resize(warp_count_);
  for (uint32_t index = 0; index < warp_count_; ++index) {
    Warp& warp = warps_[index];
    warp.launch = &launch;
    warp.block = this;
    warp.index = index;
    warp.start(static_cast<LaneMask>(low_bits(std::min(kWarpSize, live_threads - index * kWarpSize))));
  }
}

}  // namespace warpfuzz::emulator
