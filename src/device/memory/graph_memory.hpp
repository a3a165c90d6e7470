#pragma once

#include <memory>
#include <unordered_map>

#include "device/platform.hpp"

namespace warpfuzz::device {

/// The memory of an allocation node. Every launch of the graph gives the same address, so that is chosen when
/// the node is made, and is kept for as long as any work refers to it.
struct GraphAllocation {
  DeviceAddress base = 0;
  uint64_t size = 0;
  /// Whether the work that has been enqueued so far leaves it allocated.
  bool is_allocated = false;
};

class GraphMemory {
 public:
  explicit GraphMemory(Platform& platform) : platform_(platform) {}

  /// When the last copy of the result goes, memory that is not allocated is released. Otherwise it stays as
  /// an ordinary allocation.
  std::shared_ptr<GraphAllocation> allocate(uint64_t size, int device, AccessMask access, const Call& call);
  /// Null unless a graph refers to the allocation at `base`.
  std::shared_ptr<GraphAllocation> find(DeviceAddress base) const;
  /// The bytes that graphs hold on a device, and the most that they have held since that was last reset.
  uint64_t held_bytes(int device) const { return held_bytes_.at(device); }
  uint64_t& most_held_bytes(int device) { return most_held_bytes_.at(device); }

 private:
  std::array<uint64_t, kMaxDevices> held_bytes_ = {};
  std::array<uint64_t, kMaxDevices> most_held_bytes_ = {};
  Platform& platform_;
  std::unordered_map<DeviceAddress, std::weak_ptr<GraphAllocation>> held_;
};

}  // namespace warpfuzz::device
