#include "backend/emulator/memory/sub_allocations.hpp"

#include <algorithm>

#include "backend/emulator/memory/global_memory.hpp"

namespace warpfuzz::emulator {
namespace {

using Entry = GlobalMemory::Entry;

uint64_t end_of(const Entry& entry) { return entry.allocation.base + entry.allocation.size; }

}  // namespace

DeviceAddress SubAllocations::mark(DeviceAddress address, uint64_t size, AllocationOrigin origin) {
  Entry& parent = *memory_->find(address);
  origin.device = parent.allocation.origin.device;
  if (parent.allocation.origin.kind != MemoryKind::Reserved) origin.access = parent.allocation.origin.access;
  Entry& part = memory_->allocate(0, std::move(origin));
  const uint64_t base = moved_to(window_of(part.allocation.base), address);
  part.allocation.base = base;
  part.allocation.size = size;
  part.contents = std::make_unique<MemoryObject>(*parent.contents, base, size);
  part.parent_window = window_of(address);
  (size == 0 ? parent.loose_parts[base] : parent.parts[address]) = &part;
  return base;
}

std::vector<DeviceAddress> SubAllocations::overlapping(DeviceAddress address, uint64_t size) const {
  std::vector<DeviceAddress> bases;
  if (size == 0) return bases;
  const auto& parts = memory_->find(address)->parts;
  for (auto at = std::reverse_iterator(parts.lower_bound(address + size)); at != parts.rend(); ++at) {
    if (moved_to(window_of(address), end_of(*at->second)) <= address) break;
    bases.push_back(at->second->allocation.base);
  }
  return bases;
}

void SubAllocations::forget(DeviceAddress address, uint64_t size) {
  const DeviceAddress begin = in_pool(address);
  memory_->find(begin)->contents->fill(begin, {}, size, memory_->is_in_use());
}

void SubAllocations::retain(DeviceAddress base) {
  Entry& part = *memory_->find(base);
  Entry& parent = *memory_->find(in_parent(base));
  parent.disown(part);
  parent.loose_parts[base] = &part;
}

bool SubAllocations::give_back(DeviceAddress base) {
  return !std::exchange(memory_->find(base)->given_back, true);
}

DeviceAddress SubAllocations::in_parent(DeviceAddress address) const {
  const Entry* entry = window_of(address) < kFirstAllocationWindow ? nullptr : memory_->find(address);
  return entry == nullptr || entry->parent_window == 0 ? address : moved_to(entry->parent_window, address);
}

DeviceAddress SubAllocations::in_pool(DeviceAddress address) const {
  const Entry* entry = window_of(address) < kFirstAllocationWindow ? nullptr : memory_->find(address);
  if (entry == nullptr || entry->parent_window == 0 || !entry->contents) return address;
  return in_pool(moved_to(entry->parent_window, address));
}

DeviceAddress SubAllocations::in_part(DeviceAddress address) const {
  if (window_of(address) < kFirstAllocationWindow || memory_->find(address) == nullptr) return address;
  const std::vector<DeviceAddress> holders = overlapping(address, 1);
  return holders.empty() ? address : in_part(moved_to(window_of(holders.front()), address));
}

}  // namespace warpfuzz::emulator
