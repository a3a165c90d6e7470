#include <fmt/core.h>

#include "cuda/driver_api/driver_call.hpp"
#include "cuda/runtime_api/arrays.hpp"
#include "support/errors.hpp"

namespace warpfuzz::driver_api {
namespace {

int device_at(Context& context, const CUmemLocation& location) {
  require(location.type != CU_MEM_LOCATION_TYPE_INVALID);
  if (location.type != CU_MEM_LOCATION_TYPE_DEVICE)
    throw Refusal(
        fmt::format("the program calls {} for the host, which warpfuzz does not implement", context.api));
  context.require_device(location.id);
  return location.id;
}

/// Its other fields are hints, or prepare for an export, which is refused.
int device_for(Context& context, const CUmemAllocationProp* properties) {
  require(required(properties).type == CU_MEM_ALLOCATION_TYPE_PINNED);
  return device_at(context, properties->location);
}

}  // namespace

/// The address that the program would like is only a hint.
WARPFUZZ_DRIVER(cuMemAddressReserve, DeviceAddress* base, size_t size, size_t alignment,
                DeviceAddress /*wanted*/, unsigned long long flags) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(base != nullptr && flags == 0);
    *base = context.virtual_memory.reserve(size, alignment, context.call());
  });
}

WARPFUZZ_DRIVER(cuMemAddressFree, DeviceAddress base, size_t size) {
  return by_core(__func__, Needs::NoContext,
                 [&](Context& context) { context.virtual_memory.free(base, size, context.call()); });
}

WARPFUZZ_DRIVER(cuMemGetAllocationGranularity, size_t* bytes, const CUmemAllocationProp* properties,
                unsigned option) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    device_for(context, properties);
    require(option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    required(bytes) = VirtualMemory::kGranularity;
  });
}

WARPFUZZ_DRIVER(cuMemCreate, VirtualMemory::Handle* handle, size_t size,
                const CUmemAllocationProp* properties, unsigned long long flags) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(handle != nullptr && flags == 0);
    *handle = context.virtual_memory.create(size, device_for(context, properties), context.call());
    CUmemAllocationProp granted = *properties;
    if (device_limit(context,
                     static_cast<cudaDeviceAttr>(CU_DEVICE_ATTRIBUTE_GENERIC_COMPRESSION_SUPPORTED)) == 0)
      granted.allocFlags.compressionType = CU_MEM_ALLOCATION_COMP_NONE;
    context.virtual_memory.at(*handle).description = granted;
  });
}

WARPFUZZ_DRIVER(cuMemGetAllocationPropertiesFromHandle, CUmemAllocationProp* properties,
                VirtualMemory::Handle handle) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    required(properties) = std::any_cast<CUmemAllocationProp>(context.virtual_memory.at(handle).description);
  });
}

WARPFUZZ_DRIVER(cuMemRelease, VirtualMemory::Handle handle) {
  return by_core(__func__, Needs::NoContext,
                 [&](Context& context) { context.virtual_memory.release(handle, context.call()); });
}

WARPFUZZ_DRIVER(cuMemRetainAllocationHandle, VirtualMemory::Handle* handle, DeviceAddress address) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(handle != nullptr);
    *handle = context.virtual_memory.retain_mapped_at(address);
  });
}

WARPFUZZ_DRIVER(cuMemMap, DeviceAddress address, size_t size, size_t offset, VirtualMemory::Handle handle,
                unsigned long long flags) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(flags == 0);
    require(offset == 0, Error::NotSupported);
    context.virtual_memory.map(address, size, handle);
  });
}

WARPFUZZ_DRIVER(cuMemUnmap, DeviceAddress address, size_t size) {
  return by_core(__func__, Needs::NoContext,
                 [&](Context& context) { context.virtual_memory.unmap(address, size, context.call()); });
}

WARPFUZZ_DRIVER(cuMemSetAccess, DeviceAddress address, size_t size, const CUmemAccessDesc* grants,
                size_t count) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(grants != nullptr && count != 0);
    for (const CUmemAccessDesc& grant : std::span(grants, count)) {
      const bool may_write = grant.flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
      const bool may_read = may_write || grant.flags == CU_MEM_ACCESS_FLAGS_PROT_READ;
      require(may_read || grant.flags == CU_MEM_ACCESS_FLAGS_PROT_NONE);
      context.virtual_memory.set_access(address, size, device_at(context, grant.location), may_read,
                                        may_write);
    }
  });
}

}  // namespace warpfuzz::driver_api
