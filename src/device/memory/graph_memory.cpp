#include "device/memory/graph_memory.hpp"

namespace warpfuzz::device {

std::shared_ptr<GraphAllocation> GraphMemory::allocate(uint64_t size, int device, AccessMask access,
                                                       const Call& call) {
  const DeviceAddress base = platform_.memory().allocate(size, device, access, call);
  const auto let_go = [this, call, device](GraphAllocation* last) {
    const std::unique_ptr<GraphAllocation> owned(last);
    held_.erase(last->base);
    held_bytes_.at(device) -= last->size;
    if (!last->is_allocated) platform_.release(last->base, call);
  };
  std::shared_ptr<GraphAllocation> allocation(new GraphAllocation{base, size}, let_go);
  held_[base] = allocation;
  most_held_bytes(device) = std::max(most_held_bytes(device), held_bytes_.at(device) += size);
  return allocation;
}

std::shared_ptr<GraphAllocation> GraphMemory::find(DeviceAddress base) const {
  const auto found = held_.find(base);
  return found == held_.end() ? nullptr : found->second.lock();
}

}  // namespace warpfuzz::device
