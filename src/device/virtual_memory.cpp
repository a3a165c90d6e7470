#include "device/virtual_memory.hpp"

#include <bit>

#include "support/errors.hpp"

namespace warpfuzz::device {
namespace {

bool is_whole_granules(uint64_t size) { return size != 0 && size % VirtualMemory::kGranularity == 0; }

}  // namespace

DeviceAddress VirtualMemory::reserve(uint64_t size, uint64_t alignment, const Call& call) {
  require(is_whole_granules(size) && std::popcount(alignment) <= 1);
  return platform_.backend().reserve(
      size, alignment,
      {.kind = MemoryKind::Reserved, .api = call.api, .host_addresses = *call.stack, .access = 0});
}

void VirtualMemory::free(DeviceAddress base, uint64_t size, const Call& call) {
  const Allocation& reserved = reservation_holding(base, size);
  require(reserved.size == size && reserved.mappings.empty());
  platform_.backend().release(base, *call.stack);
}

VirtualMemory::Handle VirtualMemory::create(uint64_t size, int device, const Call& call) {
  require(is_whole_granules(size));
  const DeviceAddress contents = platform_.memory().allocate(size, device, memory_of(device), call);
  platform_.memory().spare_at_reset(contents);
  return physical_.emplace(address_of(new_handle()), Physical{device, size, contents}).first->first;
}

VirtualMemory::Physical& VirtualMemory::at(Handle handle) {
  const auto found = physical_.find(handle);
  require(found != physical_.end() && found->second.retains != 0);
  return found->second;
}

void VirtualMemory::release(Handle handle, const Call& call) {
  --at(handle).retains;
  drop_if_unused(handle, call);
}

VirtualMemory::Handle VirtualMemory::retain_mapped_at(DeviceAddress address) {
  const Handle handle = handles_.at(required(find_mapping(address)).base);
  ++physical_.at(handle).retains;
  return handle;
}

void VirtualMemory::map(DeviceAddress address, uint64_t size, Handle handle) {
  Physical& memory = at(handle);
  Allocation& reserved = reservation_holding(address, size);
  require(address % kGranularity == 0 && is_whole_granules(size));
  require(size == memory.size, Error::NotSupported);
  const auto next = reserved.mappings.lower_bound(address);
  require(mapping_at(reserved, address) == nullptr &&
          (next == reserved.mappings.end() || next->first >= address + size));
  if (memory.is_mapped)
    throw Refusal(
        "the program calls cuMemMap for memory that is mapped already, which warpfuzz does not implement");
  const Mapping mapping = {address, size};
  platform_.backend().map(mapping, memory.contents);
  if (reserved.mappings.empty()) reserved.origin.device = memory.device;
  reserved.mappings[address] = mapping;
  handles_[address] = handle;
  memory.is_mapped = true;
}

void VirtualMemory::unmap(DeviceAddress address, uint64_t size, const Call& call) {
  whole_mappings(address, size);
  // CUDA does not promise to wait for the memory's users. Where they cannot be seen, waiting is safer.
  if (platform_.checkers().find_races()) {
    platform_.end_unordered(address, size, call);
  } else {
    streams_.synchronize_devices(kEveryDevice, call);
  }
  for (const Mapping& mapping : whole_mappings(address, size)) {
    const Handle handle = handles_.extract(mapping.base).mapped();
    Physical& memory = physical_.at(handle);
    reservation_holding(address, size).mappings.erase(mapping.base);
    memory.is_mapped = false;
    platform_.backend().unmap(mapping, memory.retains != 0 ? memory.contents : 0);
    drop_if_unused(handle, call);
  }
}

void VirtualMemory::set_access(DeviceAddress address, uint64_t size, int device, bool may_read,
                               bool may_write) {
  const AccessMask bit = granted_to(device);
  std::vector<Mapping> mappings = whole_mappings(address, size);
  uint64_t mapped_bytes = 0;
  for (const Mapping& mapping : mappings) mapped_bytes += mapping.size;
  require(mapped_bytes == size);
  for (Mapping& mapping : mappings) {
    mapping.readers = may_read ? mapping.readers | bit : mapping.readers & ~bit;
    mapping.writers = may_write ? mapping.writers | bit : mapping.writers & ~bit;
    platform_.backend().protect(mapping);
    reservation_holding(address, size).mappings[mapping.base] = mapping;
  }
}

const Mapping* VirtualMemory::find_mapping(DeviceAddress address) {
  const Allocation* allocation = platform_.backend().find(address);
  return allocation == nullptr ? nullptr : mapping_at(*allocation, address);
}

Allocation& VirtualMemory::reservation_holding(DeviceAddress address, uint64_t size) {
  Allocation& found = required(platform_.backend().find(address));
  const uint64_t offset = address - found.base;
  require(found.origin.kind == MemoryKind::Reserved && !found.freed && offset < found.size &&
          size <= found.size - offset);
  return found;
}

std::vector<Mapping> VirtualMemory::whole_mappings(DeviceAddress address, uint64_t size) {
  const Allocation& reserved = reservation_holding(address, size);
  const auto is_boundary = [&](DeviceAddress edge) {
    const Mapping* mapping = mapping_at(reserved, edge);
    return mapping == nullptr || mapping->base == edge;
  };
  require(size != 0 && is_boundary(address) && is_boundary(address + size));
  std::vector<Mapping> mappings;
  const auto end = reserved.mappings.lower_bound(address + size);
  for (auto entry = reserved.mappings.lower_bound(address); entry != end; ++entry)
    mappings.push_back(entry->second);
  return mappings;
}

void VirtualMemory::drop_if_unused(Handle handle, const Call& call) {
  const Physical memory = physical_.at(handle);
  if (memory.retains != 0 || memory.is_mapped) return;
  physical_.erase(handle);
  platform_.release(memory.contents, call);
}

}  // namespace warpfuzz::device
