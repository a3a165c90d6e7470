#pragma once

#include "backend/emulator/execution/launch.hpp"

/// The common access: adjacent lanes load or store adjacent bytes of one page. It is bounded, checked and
/// recorded as a whole. Whatever needs a closer look is left to `Access`.
namespace warpfuzz::emulator {

struct CoalescedAccess {
  Page* page = nullptr;  ///< It is null if the access is not coalesced.
  uint32_t offset = 0;
  uint32_t bytes = 0;
  uint32_t first_lane = 0;
  uint32_t lane_count = 0;
  bool is_shared = false;

  std::byte* data() const { return page->data + offset; }

  /// The next warps mostly go on from here, but with so much work between them that the processor does not
  /// fetch ahead by itself. Past the page's end this is a guess, and a wrong one does no harm.
  void prefetch_what_follows() const {
    constexpr uintptr_t kAhead = 512;
    constexpr uintptr_t kCacheLine = 64;
    const uintptr_t next = reinterpret_cast<uintptr_t>(data()) + kAhead;
    __builtin_prefetch(reinterpret_cast<const void*>(next));
    __builtin_prefetch(reinterpret_cast<const void*>(next + kCacheLine));
  }
};

template <class Base>
bool are_in_step(const Base* bases, LaneMask lanes, uint32_t step) {
  const uint32_t first = first_lane(lanes);
  const uint32_t last = last_lane(lanes);
  if (bases[last] - bases[first] != (last - first) * step) return false;
  if (last - first < 2) return true;
  Base differences = 0;
  Base expected = bases[first] - Base{first} * step;
  if (lanes == kAllLanes) {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane, expected += step) differences |= bases[lane] ^ expected;
  } else {
    for (uint32_t lane = 0; lane < kWarpSize; ++lane, expected += step)
      differences |= (bases[lane] ^ expected) & ((Base{lanes} & kLaneBitAs<Base>[lane]) != 0 ? ~Base{0} : 0);
  }
  return differences == 0;
}

inline MemoryObject* shared_or_global_object(Warp& warp, const MemoryUse& use, uint64_t address) {
  if (window_of(address) == kSharedWindow) {
    const uint64_t index = shared_variable_at(address);
    std::vector<MemoryObject>& shared = warp.block->shared;
    return index < shared.size() && use.space != ptx::Space::Global ? &shared[index] : nullptr;
  }
  GlobalMemory::Entry* entry = warp.launch->machine.memory.find(address);
  if (entry == nullptr) return nullptr;
  if ((entry->allocation.origin.access & warp.launch->access) == 0) [[unlikely]] {
    // A mapping is made of whole pages, so one byte answers for its page.
    const bool is_open =
        mapping_problem(entry->allocation, address, 1, warp.launch->access, use.writes).empty();
    return is_open ? entry->contents.get() : nullptr;
  }
  return entry->is_read_only && use.writes ? nullptr : entry->contents.get();
}

/// Only a plain access that is aligned and in bounds is coalesced.
inline CoalescedAccess find_coalesced_access(Warp& warp, const Instruction& in, LaneMask lanes) {
  const MemoryUse& use = in.memory;
  const Operand& base = in.inputs[0];
  const uint32_t first = first_lane(lanes);
  const LaneMask run = lanes >> first;
  if (use.strong || use.space == ptx::Space::Local || (run & (run + 1)) != 0) return {};
  if (!(base.is_wide() ? are_in_step(warp.values<uint64_t>(base), lanes, use.bytes)
                       : are_in_step(warp.values<uint32_t>(base), lanes, use.bytes))) {
    return {};
  }
  uint64_t address =
      (base.is_wide() ? warp.values<uint64_t>(base)[first] : warp.values<uint32_t>(base)[first]) +
      in.immediate;
  if (use.space == ptx::Space::Shared)
    address = generic_address(kSharedWindow, static_cast<uint32_t>(address));
  const uint32_t count = last_lane(lanes) + 1 - first;
  const uint32_t bytes = count * use.bytes;
  const auto offset = static_cast<uint32_t>(address % kPageBytes);
  if ((offset & (use.bytes - 1)) != 0 || offset + bytes > kPageBytes) return {};
  MemoryObject* object = shared_or_global_object(warp, use, address);
  if (object == nullptr || !object->contains(address, bytes)) return {};
  return {&object->page_at(address), offset, bytes, first, count, window_of(address) == kSharedWindow};
}

}  // namespace warpfuzz::emulator
