#pragma once

#include <map>

#include "backend/allocation.hpp"

namespace warpfuzz::gpu {

/// The address ranges that the program has reserved on the card, and maps memory into by itself.
class Reservations {
 public:
  explicit Reservations(int device) : device_(device) {}

  DeviceAddress reserve(uint64_t size, uint64_t alignment, AllocationOrigin origin);
  void free(DeviceAddress base);
  Allocation* find(DeviceAddress address);

  /// The new memory can be read and written, whatever the mapping's masks say.
  void map(const Mapping& mapping) const;
  void protect(const Mapping& mapping, bool may_read, bool may_write) const;

 private:
  int device_;
  std::map<DeviceAddress, Allocation> ranges_;
};

}  // namespace warpfuzz::gpu
