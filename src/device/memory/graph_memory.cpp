#include "device/memory/graph_memory.hpp"

#include <algorithm>

namespace warpfuzz::device {

std::shared_ptr<GraphAllocation> GraphMemory::allocate(uint64_t size, int device, AccessMask access,
                                                       const Call& call) {
  const DeviceAddress base = platform_.memory().allocate(size, device, access, call);
  const auto let_go = [this, call](GraphAllocation* last) {
    const std::unique_ptr<GraphAllocation> owned(last);
    held_.erase(last->base);
    if (!is_allocated(last->base)) platform_.release(last->base, call);
  };
  std::shared_ptr<GraphAllocation> allocation(new GraphAllocation{*this, base, size, device}, let_go);
  held_[base] = allocation;
  return allocation;
}

std::shared_ptr<GraphAllocation> GraphMemory::find(DeviceAddress base) const {
  const auto found = held_.find(base);
  return found == held_.end() ? nullptr : found->second.lock();
}

void GraphMemory::mark_allocated(const GraphAllocation& allocation) {
  if (!allocated_.emplace(allocation.base, Share{allocation.device, allocation.size}).second) return;
  Usage& used = usage(allocation.device);
  used.bytes += allocation.size;
  used.most_bytes = std::max(used.most_bytes, used.bytes);
}

void GraphMemory::mark_freed(DeviceAddress base) {
  if (const auto share = allocated_.extract(base)) usage(share.mapped().device).bytes -= share.mapped().size;
}

void GraphMemory::reset(int device) {
  std::erase_if(allocated_, [&](const auto& entry) { return entry.second.device == device; });
  usage(device) = {};
}

}  // namespace warpfuzz::device
