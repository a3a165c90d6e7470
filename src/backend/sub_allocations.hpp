#pragma once

#include <vector>

#include "backend/allocation.hpp"

namespace warpfuzz {

/// Parts of allocations that have bounds of their own. A part gets a new address, while its data and all that
/// the checkers remember of it stay under the addresses of its pool.
class SubAllocationTable {
 public:
  virtual ~SubAllocationTable() = default;

  /// The range must lie within a live device allocation or part. Returns the new part's base.
  virtual DeviceAddress mark(DeviceAddress address, uint64_t size, AllocationOrigin origin) = 0;
  /// The bases of the parts that a range, which `mark` would take, overlaps.
  virtual std::vector<DeviceAddress> overlapping(DeviceAddress address, uint64_t size) const = 0;
  /// Makes a range within a live allocation or part as if nothing had written it.
  virtual void forget(DeviceAddress address, uint64_t size) = 0;
  /// Lets a live part last as long as its pool, whatever is marked over it.
  virtual void retain(DeviceAddress base) = 0;
  /// Notes that the program has given a part back. False if it had already.
  virtual bool give_back(DeviceAddress base) = 0;

  /// The same byte in what the part was marked in. Any other address stays as it is.
  virtual DeviceAddress in_parent(DeviceAddress address) const = 0;
  /// The same byte in the allocation that holds it.
  virtual DeviceAddress in_pool(DeviceAddress address) const = 0;
  /// The same byte in the innermost live part that holds it.
  virtual DeviceAddress in_part(DeviceAddress address) const = 0;
};

}  // namespace warpfuzz
