#include "backend/emulator/memory/global_memory.hpp"

#include <fmt/core.h>

#include <cassert>

#include "backend/emulator/memory/host_pages.hpp"
#include "support/errors.hpp"

namespace warpfuzz::emulator {
namespace {

/// Beyond this many, the oldest freed allocation is forgotten, so that a long program's memory stays flat.
constexpr size_t kMaxRememberedFrees = 1 << 16;
constexpr uint64_t kNearbyBytes = 1 << 20;
/// What an entry costs beside its pages.
constexpr uint64_t kEntryBytes = sizeof(GlobalMemory::Entry) + sizeof(MemoryObject) + sizeof(Page);

uint64_t heap_cost(uint64_t size) { return round_up(size + 1, 16); }

}  // namespace

void GlobalMemory::Entry::disown(const Entry& part) {
  if (loose_parts.erase(part.allocation.base) == 0)
    parts.erase(moved_to(window_of(allocation.base), part.allocation.base));
}

uint32_t GlobalMemory::take_window() {
  if (freed_windows_.size() > kMaxRememberedFrees) {
    spare_windows_.push_back(freed_windows_.front());
    freed_windows_.pop_front();
  }
  if (!spare_windows_.empty()) {
    const uint32_t index = spare_windows_.back();
    spare_windows_.pop_back();
    return index;
  }
  if (kFirstAllocationWindow + windows_.size() == kWindowCount) {
    throw Refusal(fmt::format("more than {} device allocations are live at once", windows_.size()));
  }
  windows_.emplace_back();
  return windows_.size() - 1;
}

GlobalMemory::Entry& GlobalMemory::allocate(uint64_t size, AllocationOrigin origin) {
  if (size > window_start(1) / 2)
    throw Refusal(fmt::format("an allocation of {} bytes is too large to emulate", size));
  meter_.charge(kEntryBytes);
  const uint32_t index = take_window();
  const uint64_t base = window_middle(kFirstAllocationWindow + index);
  windows_[index] = std::make_unique<Entry>(
      Entry{{base, size, std::move(origin)}, std::make_unique<MemoryObject>(meter_, base, size)});
  return *windows_[index];
}

uint64_t GlobalMemory::allocate_from_heap(int device, uint64_t size) {
  Heap& from = heap(device);
  from.was_used = true;
  if (size >= from.bytes || from.used + heap_cost(size) > from.bytes) return 0;
  const AllocationOrigin origin = {
      .kind = MemoryKind::DeviceHeap, .api = "device malloc", .device = device, .access = memory_of(device)};
  const uint64_t base = allocate(size, origin).allocation.base;
  from.used += heap_cost(size);
  return base;
}

void GlobalMemory::map_host(uint64_t base, std::byte* backing, uint64_t size, AllocationOrigin origin) {
  trust_managed_memory();
  const bool is_managed = origin.kind == MemoryKind::Managed && origin.name.empty();
  if (const Entry* below = find_host(base)) host_mappings_.erase(host_mappings_.find(below->allocation.base));
  host_mappings_.erase(host_mappings_.lower_bound(base), host_mappings_.lower_bound(base + size));
  host_mappings_[base] = {{base, size, std::move(origin)},
                          std::make_unique<MemoryObject>(meter_, base, size, backing),
                          base == reinterpret_cast<uintptr_t>(backing)};
  if (is_managed) host_mappings_[base].contents->find_untouched_pages(untouched_managed_pages_);
}

uint64_t GlobalMemory::hash_contents() {
  review_registered_memory();
  uint64_t hash = 0;
  for (const std::unique_ptr<Entry>& entry : windows_)
    hash += entry && entry->contents ? entry->contents->hash() : 0;
  for (const auto& [base, entry] : host_mappings_) hash += entry.contents ? entry.contents->hash() : 0;
  return hash;
}

void GlobalMemory::trust_managed_memory() {
  for (Page* page : untouched_managed_pages_) page->unset.drop();
  untouched_managed_pages_.clear();
}

void GlobalMemory::review_registered_memory() {
  for (auto& [base, entry] : host_mappings_) {
    if (!entry.is_registered || !entry.contents) continue;
    entry.is_read_only = refuses_stores(base) && refuses_stores(base + entry.allocation.size - 1);
    if (!is_mapped(base, entry.allocation.size)) release(base, {});
  }
}

void GlobalMemory::discard(uint64_t base, const std::vector<uintptr_t>& host_addresses) {
  Entry& entry = *find(base);
  if (!entry.contents) return;
  if (window_of(base) < kSharedWindow) trust_managed_memory();
  for (const auto* parts : {&entry.parts, &entry.loose_parts}) {
    while (!parts->empty()) release(parts->begin()->second->allocation.base, host_addresses);
  }
  ++frees_;
  entry.allocation.freed = true;
  entry.allocation.freed_at = host_addresses;
  if (is_in_use()) retired_.push_back(std::move(entry.contents));
  entry.contents = nullptr;
}

void GlobalMemory::restore(uint64_t base) {
  Entry& entry = *find(base);
  if (entry.contents) return;
  entry.contents = std::make_unique<MemoryObject>(meter_, base, entry.allocation.size);
  entry.allocation.freed = false;
  entry.allocation.freed_at = {};
}

void GlobalMemory::release(uint64_t base, const std::vector<uintptr_t>& host_addresses) {
  Entry* entry = find(base);
  // Registered memory is freed already if the program unmapped it first.
  if (window_of(base) < kSharedWindow && entry == nullptr) return;
  assert(entry != nullptr && (entry->allocation.base == base || !entry->contents));
  discard(base, host_addresses);
  if (window_of(base) < kFirstAllocationWindow) return;
  if (entry->parent_window != 0) find(window_middle(entry->parent_window))->disown(*entry);
  const AllocationOrigin& origin = entry->allocation.origin;
  if (origin.kind == MemoryKind::DeviceHeap) heap(origin.device).used -= heap_cost(entry->allocation.size);
  meter_.refund(kEntryBytes);
  freed_windows_.push_back(window_of(base) - kFirstAllocationWindow);
}

void GlobalMemory::remove_launch() {
  if (--launches_ == 0) retired_.clear();
}

void GlobalMemory::forget_freed() {
  for (const uint32_t index : freed_windows_) {
    windows_[index].reset();
    spare_windows_.push_back(index);
  }
  freed_windows_.clear();
  for (Heap& each : heaps_) each.was_used = false;
  std::erase_if(host_mappings_, [](const auto& mapping) { return mapping.second.allocation.freed; });
}

GlobalMemory::Entry* GlobalMemory::find_host(uint64_t address) {
  auto above = host_mappings_.upper_bound(address);
  if (above == host_mappings_.begin()) return nullptr;
  Entry& entry = (--above)->second;
  return address - entry.allocation.base < std::max<uint64_t>(entry.allocation.size, 1) ? &entry : nullptr;
}

GlobalMemory::Entry* GlobalMemory::find_nearby(uint64_t address) {
  if (Entry* entry = find(address)) return entry;
  Entry* nearest = nullptr;
  uint64_t least = kNearbyBytes;
  for (auto& [base, entry] : host_mappings_) {
    const uint64_t distance = address < base ? base - address : address - base - entry.allocation.size;
    if (distance < least) std::tie(nearest, least) = std::pair(&entry, distance);
  }
  return nearest;
}

}  // namespace warpfuzz::emulator
