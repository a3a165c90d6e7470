#include "backend/gpu/reservations.hpp"

#include "backend/gpu/driver.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::gpu {

DeviceAddress Reservations::reserve(uint64_t size, uint64_t alignment, AllocationOrigin origin) {
  CUdeviceptr base = 0;
  driver().cuMemAddressReserve(&base, size, alignment, 0, 0);
  ranges_[base] = {base, size, std::move(origin)};
  return base;
}

void Reservations::free(DeviceAddress base) {
  driver().cuMemAddressFree(base, ranges_.extract(base).mapped().size);
}

Allocation* Reservations::find(DeviceAddress address) {
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return nullptr;
  Allocation& range = std::prev(after)->second;
  return address - range.base < range.size ? &range : nullptr;
}

void Reservations::map(const Mapping& mapping) const {
  CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED};
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = device_;
  CUmemGenericAllocationHandle memory = 0;
  driver().cuMemCreate(&memory, mapping.size, &properties, 0);
  const ScopeExit leave_it_to_the_mapping([&] { driver().cuMemRelease.attempt(memory); });
  driver().cuMemMap(mapping.base, mapping.size, 0, memory, 0);
  protect(mapping, true, true);
}

void Reservations::protect(const Mapping& mapping, bool may_read, bool may_write) const {
  CUmemAccessDesc access = {.flags =
                                may_read ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_NONE};
  if (may_write) access.flags = CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  access.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  access.location.id = device_;
  driver().cuMemSetAccess(mapping.base, mapping.size, &access, 1);
}

}  // namespace warpfuzz::gpu
