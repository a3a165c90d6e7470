// What a program can ask about a pointer.
#include <fmt/core.h>

#include <cstring>

#include "cuda/driver_api/driver_call.hpp"
#include "support/errors.hpp"

namespace warpfuzz::driver_api {
namespace {

/// The defaults are what the driver says of a pointer that it does not know.
struct PointerFacts {
  Space space = Space::Pageable;
  const void* pointer = nullptr;
  CUcontext context = nullptr;
  int device = cudaInvalidDeviceId;
  DeviceAddress base = 0;
  uint64_t size = 0;
  Mapping mapping;  ///< It is the whole allocation, unless that is a reserved range.
};

PointerFacts facts_of(Context& context, const void* pointer) {
  const DeviceAddress address = address_of(pointer);
  const Space space = context.platform.memory().space_of(address);
  if (space == Space::Pageable) return {};
  const Allocation& allocation = *context.platform.backend().find(address);
  const int device = allocation.origin.device;
  PointerFacts facts = {
      space,           pointer,         context.driver_contexts.owner_of(pointer_to(allocation.base)), device,
      allocation.base, allocation.size, {allocation.base, allocation.size, kEveryDevice, kEveryDevice}};
  if (allocation.origin.kind == MemoryKind::Variable) facts.context = calling_thread().context();
  if (allocation.origin.kind != MemoryKind::Reserved) return facts;
  const Mapping* mapping = mapping_at(allocation, address);
  if (mapping == nullptr) return {};
  facts.mapping = *mapping;
  facts.device = context.virtual_memory.device_of(*mapping);
  return facts;
}

unsigned access_flags(const Mapping& mapping, int device) {
  if ((mapping.writers & granted_to(device)) != 0) return CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
  return (mapping.readers & granted_to(device)) != 0 ? CU_MEM_ACCESS_FLAGS_PROT_READ
                                                     : CU_MEM_ACCESS_FLAGS_PROT_NONE;
}

void write_attribute(Context& context, const PointerFacts& facts, CUpointer_attribute attribute,
                     void* result) {
  const auto write = [result](auto value) {
    std::memcpy(&required(static_cast<char*>(result)), &value, sizeof value);
  };
  const bool is_known = facts.space != Space::Pageable;
  const unsigned type = facts.space == Space::Pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return write(address_of(facts.context));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return write(is_known ? type : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return write(address_of(facts.pointer));
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      return write(facts.space == Space::Device ? 0 : address_of(facts.pointer));
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return write(facts.space == Space::Managed ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: return write(facts.device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return write(facts.base);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return write(facts.size);
    case CU_POINTER_ATTRIBUTE_MAPPED: return write(is_known ? 1 : 0);
    default:
      throw Refusal(fmt::format(
          "the program calls {} for the CUpointer_attribute {}, which warpfuzz does not implement",
          context.api, static_cast<int>(attribute)));
  }
}

}  // namespace

WARPFUZZ_DRIVER(cuPointerGetAttribute, void* result, CUpointer_attribute attribute, const void* pointer) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    const PointerFacts facts = facts_of(context, pointer);
    require(facts.space != Space::Pageable &&
            (facts.space != Space::Device || attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER));
    write_attribute(context, facts, attribute, result);
  });
}

WARPFUZZ_DRIVER(cuPointerGetAttributes, unsigned count, const CUpointer_attribute* attributes, void** results,
                const void* pointer) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(attributes != nullptr && results != nullptr);
    const PointerFacts facts = facts_of(context, pointer);
    for (unsigned i = 0; i < count; ++i) write_attribute(context, facts, attributes[i], results[i]);
  });
}

WARPFUZZ_DRIVER(cuMemGetAddressRange_v2, DeviceAddress* base, size_t* size, const void* pointer) {
  return by_core(__func__, Needs::Context, [&](Context& context) {
    const PointerFacts facts = facts_of(context, pointer);
    require(facts.space != Space::Pageable, Error::SymbolNotFound);
    set_if_wanted(base, facts.mapping.base);
    set_if_wanted(size, facts.mapping.size);
  });
}

WARPFUZZ_DRIVER(cuMemGetAccess, unsigned long long* flags, const CUmemLocation* location,
                DeviceAddress address) {
  return by_core(__func__, Needs::NoContext, [&](Context& context) {
    require(required(location).type == CU_MEM_LOCATION_TYPE_DEVICE);
    context.require_device(location->id);
    required(flags) = access_flags(required(context.virtual_memory.find_mapping(address)), location->id);
  });
}

}  // namespace warpfuzz::driver_api
