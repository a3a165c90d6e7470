#pragma once

#include <vector>

#include "backend/backend.hpp"

namespace warpfuzz::emulator {

class GlobalMemory;

/// Parts of allocations that are objects of their own. A part has a window to itself, at the offset that its
/// bytes have in their pool's window, and uses the pool's pages. So it has its own bounds, while its data and
/// all that the checkers remember of it stay under the pool's addresses.
class SubAllocations {
 public:
  explicit SubAllocations(GlobalMemory& memory) : memory_(&memory) {}

  /// The range must lie within a live device allocation or part. Returns the new part's base.
  DeviceAddress mark(DeviceAddress address, uint64_t size, AllocationOrigin origin);
  /// The bases of the parts that a range, which `mark` would take, overlaps.
  std::vector<DeviceAddress> overlapping(DeviceAddress address, uint64_t size) const;
  /// Makes a range within a live allocation or part as if nothing had written it.
  void forget(DeviceAddress address, uint64_t size);
  /// Lets a live part last as long as its pool, whatever is marked over it.
  void retain(DeviceAddress base);
  /// Notes that the program has given a part back. False if it had already.
  bool give_back(DeviceAddress base);

  /// The same byte in what the part was marked in. Any other address stays as it is.
  DeviceAddress in_parent(DeviceAddress address) const;
  /// The same byte in the allocation that holds it.
  DeviceAddress in_pool(DeviceAddress address) const;
  /// The same byte in the innermost live part that holds it.
  DeviceAddress in_part(DeviceAddress address) const;

 private:
  GlobalMemory* memory_;
};

/// None unless `backend` is the emulator.
std::optional<SubAllocations> sub_allocations_of(Backend& backend);

}  // namespace warpfuzz::emulator
