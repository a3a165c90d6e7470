#pragma once

#include <array>
#include <memory>
#include <unordered_map>

#include "device/platform.hpp"

namespace warpfuzz::device {

class GraphMemory;

/// The memory of an allocation node. Every launch of the graph gives the same address, so that is chosen when
/// the node is made, and is kept for as long as any work refers to it.
struct GraphAllocation {
  GraphMemory& owner;
  DeviceAddress base = 0;
  uint64_t size = 0;
  int device = 0;
};

/// Memory counts as allocated if the work that has been enqueued so far leaves it so.
class GraphMemory {
 public:
  struct Usage {
    uint64_t bytes = 0;
    uint64_t most_bytes = 0;
  };

  explicit GraphMemory(Platform& platform) : platform_(platform) {}

  /// When the last copy of the result goes, memory that is not allocated is released. Otherwise it stays as
  /// an ordinary allocation.
  std::shared_ptr<GraphAllocation> allocate(uint64_t size, int device, AccessMask access, const Call& call);
  /// Null unless a graph refers to the allocation at `base`.
  std::shared_ptr<GraphAllocation> find(DeviceAddress base) const;

  bool is_allocated(DeviceAddress base) const { return allocated_.contains(base); }
  void mark_allocated(const GraphAllocation& allocation);
  /// It ignores memory that no graph has allocated.
  void mark_freed(DeviceAddress base);
  Usage& usage(int device) { return usage_.at(device); }
  void reset(int device);

 private:
  struct Share {
    int device;
    uint64_t size;
  };

  Platform& platform_;
  std::unordered_map<DeviceAddress, std::weak_ptr<GraphAllocation>> held_;
  std::unordered_map<DeviceAddress, Share> allocated_;
  std::array<Usage, kMaxDevices> usage_;
};

}  // namespace warpfuzz::device
