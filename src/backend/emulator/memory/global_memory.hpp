#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/backend.hpp"
#include "backend/emulator/memory/addresses.hpp"
#include "backend/emulator/memory/memory_object.hpp"

namespace warpfuzz::emulator {

/// Every allocation, module variable and mapped host range, live or freed.
class GlobalMemory {
 public:
  struct Entry {
    Allocation allocation;
    std::unique_ptr<MemoryObject> contents;  ///< It is null once the allocation is freed.
    bool is_registered = false;  ///< The program's own memory, which it may unmap or protect at any time.
    bool is_read_only = false;   ///< Kernels cannot write it.
    bool is_constant = false;

    // For `SubAllocations`.
    uint64_t parent_window = 0;  ///< It is zero unless the entry is a sub-allocation.
    bool given_back = false;
    std::map<uint64_t, Entry*> parts;        ///< Live and disjoint, by where they start in this window.
    std::map<uint64_t, Entry*> loose_parts;  ///< Live, but empty or retained, by their own bases.

    void disown(const Entry& part);
  };

  /// What device `malloc` takes from.
  struct Heap {
    uint64_t bytes = 8 << 20;
    uint64_t used = 0;
    bool was_used = false;  ///< A heap's size is fixed once a kernel has used it.
  };

  explicit GlobalMemory(uint64_t cap) : meter_(cap) {}

  MemoryMeter& meter() { return meter_; }
  const MemoryMeter& meter() const { return meter_; }

  Entry& allocate(uint64_t size, AllocationOrigin origin);
  void map_host(uint64_t base, std::byte* backing, uint64_t size, AllocationOrigin origin);
  /// Frees an allocation, and its sub-allocations with it.
  void release(uint64_t base, const std::vector<uintptr_t>& host_addresses);
  // These are as in `Backend`.
  void discard(uint64_t base, const std::vector<uintptr_t>& host_addresses);
  void restore(uint64_t base);
  /// A launch that has started and not ended points into pages, so none is destroyed while there is one.
  void add_launch() { ++launches_; }
  void remove_launch();
  bool is_in_use() const { return launches_ != 0; }
  /// Lets the addresses of all freed allocations be used again.
  void forget_freed();
  /// The host may have written managed memory since a kernel found it untouched, so all of that now counts as
  /// set.
  void trust_managed_memory();
  /// Frees the registered memory that the program has unmapped, and notes what is read-only.
  void review_registered_memory();

  /// The entry whose window holds a device address, or whose bytes hold a host address.
  Entry* find(uint64_t address) {
    const uint64_t index = window_of(address) - kFirstAllocationWindow;
    return index < windows_.size() ? windows_[index].get() : find_host(address);
  }
  /// As `find`, but a host address that misses a mapping by a little finds it too.
  Entry* find_nearby(uint64_t address);
  /// The live object that holds the whole range, if there is one.
  MemoryObject* object_holding(uint64_t address, uint64_t size) {
    Entry* entry = find(address);
    const bool holds = entry != nullptr && entry->contents && entry->contents->contains(address, size);
    return holds ? entry->contents.get() : nullptr;
  }

  /// Whether any pinned, registered or managed memory is live or is remembered as freed.
  bool has_host_memory() const { return !host_mappings_.empty(); }
  uint64_t hash_contents();
  /// Calls `visit(entry)` for each live allocation of the device's own that is no part of another.
  template <class Visit>
  void for_each_allocation(Visit visit) {
    for (const std::unique_ptr<Entry>& entry : windows_) {
      if (entry && entry->contents && entry->parent_window == 0) visit(*entry);
    }
  }
  /// It counts the times that memory has been freed.
  uint64_t frees() const { return frees_; }

  /// Device `malloc`: zero when the heap is full.
  uint64_t allocate_from_heap(int device, uint64_t size);
  Heap& heap(int device) { return heaps_.at(device); }

 private:
  Entry* find_host(uint64_t address);
  uint32_t take_window();

  MemoryMeter meter_;
  std::vector<std::unique_ptr<Entry>> windows_;
  std::deque<uint32_t> freed_windows_;
  std::vector<uint32_t> spare_windows_;
  std::map<uint64_t, Entry> host_mappings_;
  std::array<Heap, kMaxDevices> heaps_;
  uint32_t launches_ = 0;
  uint64_t frees_ = 0;
  std::vector<Page*> untouched_managed_pages_;
  std::vector<std::unique_ptr<MemoryObject>> retired_;
};

}  // namespace warpfuzz::emulator
