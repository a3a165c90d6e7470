#pragma once

#include <memory>
#include <unordered_map>

#include "device/device.hpp"

namespace warpfuzz::runtime {

/// Stream-ordered allocations that were captured. Every launch of the graph gives the same address, so the
/// memory is made at capture and stays for as long as a graph refers to it, however often it is freed.
class GraphMemory {
 public:
  explicit GraphMemory(Device& device) : device_(device) {}

  /// The memory stays while the result or a copy of it does.
  std::shared_ptr<void> lease(DeviceAddress base);
  /// If a graph holds `base`, notes that it is to be released after the last one, and returns its lease.
  std::shared_ptr<void> defer_free(DeviceAddress base, const Call& call);

 private:
  struct Held {
    std::weak_ptr<void> lease;
    std::optional<Call> freed_by;
  };

  Device& device_;
  std::unordered_map<DeviceAddress, Held> held_;
};

}  // namespace warpfuzz::runtime
