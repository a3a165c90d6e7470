#pragma once

#include "backend/sub_allocations.hpp"

namespace warpfuzz::emulator {

class GlobalMemory;

/// A part has a window to itself, at the offset that its bytes have in their pool's window, and uses the
/// pool's pages.
class SubAllocations final : public SubAllocationTable {
 public:
  explicit SubAllocations(GlobalMemory& memory) : memory_(&memory) {}

  DeviceAddress mark(DeviceAddress address, uint64_t size, AllocationOrigin origin) override;
  std::vector<DeviceAddress> overlapping(DeviceAddress address, uint64_t size) const override;
  void forget(DeviceAddress address, uint64_t size) override;
  void retain(DeviceAddress base) override;
  bool give_back(DeviceAddress base) override;
  DeviceAddress in_parent(DeviceAddress address) const override;
  DeviceAddress in_pool(DeviceAddress address) const override;
  DeviceAddress in_part(DeviceAddress address) const override;

 private:
  GlobalMemory* memory_;
};

}  // namespace warpfuzz::emulator
