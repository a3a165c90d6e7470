#include "device/memory/graph_memory.hpp"

namespace warpfuzz::runtime {

std::shared_ptr<void> GraphMemory::lease(DeviceAddress base) {
  std::shared_ptr<void> lease(pointer_to(base), [this](void* memory) {
    const auto held = held_.extract(address_of(memory));
    if (held && held.mapped().freed_by) device_.release(held.key(), *held.mapped().freed_by);
  });
  held_[base] = {.lease = lease};
  return lease;
}

std::shared_ptr<void> GraphMemory::defer_free(DeviceAddress base, const Call& call) {
  const auto found = held_.find(base);
  if (found == held_.end()) return nullptr;
  found->second.freed_by = call;
  return found->second.lease.lock();
}

}  // namespace warpfuzz::runtime
