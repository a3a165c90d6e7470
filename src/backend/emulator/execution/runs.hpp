#pragma once

#include "backend/emulator/execution/access.hpp"
#include "backend/emulator/execution/launch.hpp"

/// The quick way through a plain load or store. Most are a few runs, such as one for each row of a tile, and
/// each run is bounded, checked and recorded as a whole. Whatever needs a closer look is left to `Access`.
namespace warpfuzz::emulator {

/// Gives the object of shared or global memory that an address came from, or null if the access may not use
/// it.
inline MemoryObject* shared_or_global_object(const Warp& warp, const MemoryUse& use, uint64_t address) {
  if (window_of(address) == kSharedWindow) {
    const uint64_t index = warp.launch->kernel.shared_variable_at(address);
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

/// Finds the page of a run that lies in one. It gives null if any of the run is out of bounds.
inline Page* page_of(Warp& warp, const MemoryUse& use, uint64_t address, uint32_t bytes) {
  MemoryObject* object = shared_or_global_object(warp, use, address);
  return object != nullptr && object->contains(address, bytes) ? &object->page_at(address) : nullptr;
}

/// Gives the lanes whose bases lie `step` apart, in line with that of `lead`.
template <class Base>
LaneMask lanes_in_step(const Base* bases, uint32_t lead, uint32_t step) {
  const Base start = bases[lead] - Base{lead} * step;
  return lanes_where([&](uint32_t lane) { return bases[lane] - Base{lane} * step == start; });
}

template <uint32_t Bytes, class Base>
bool is_contiguous(const Base* bases) {
  static constexpr Lanes<Base> kDistances = [] {
    Lanes<Base> distances{};
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) distances[lane] = lane * Bytes;
    return distances;
  }();
  return bases[kWarpSize - 1] - bases[0] == kDistances[kWarpSize - 1] &&
         are_all_zero([&](uint32_t lane) -> Base { return (bases[lane] - kDistances[lane]) ^ bases[0]; });
}

template <uint32_t Bytes, class Base, class Take>
LaneMask take_runs(Warp& warp, const Instruction& in, LaneMask lanes, const Base* bases,
                   bool is_known_contiguous, Take take) {
  // Shorter runs cost more than their lanes would together.
  constexpr uint32_t kShortestRun = 8;
  const auto address_of = [&](uint32_t lane) {
    const uint64_t address = bases[lane] + warp.displacement_of(in);
    return in.memory.space == ptx::Space::Shared
               ? generic_address(kSharedWindow, static_cast<uint32_t>(address))
               : address;
  };
  const auto take_run = [&](uint64_t address, uint32_t lead, uint32_t count, uint32_t step) {
    const uint32_t offset = address % kPageBytes;
    const uint32_t bytes = (count - 1) * step + Bytes;
    Page* page = (offset | step) % Bytes == 0 ? page_of(warp, in.memory, address, bytes) : nullptr;
    return page != nullptr && take(*page, Run{{offset, offset + bytes}, lead, count, step, Bytes});
  };
  if (lanes == kAllLanes && (is_known_contiguous || is_contiguous<Bytes>(bases))) {
    warp.contiguous_access = &in;
    const uint64_t address = address_of(0);
    if (address % kPageBytes <= kPageBytes - kWarpSize * Bytes)
      return take_run(address, 0, kWarpSize, Bytes) ? 0 : lanes;
  }
  for (bool is_first = true; lanes != 0; is_first = false) {
    const uint32_t lead = first_lane(lanes);
    const Base step = (lanes >> lead & 2) != 0 ? bases[lead + 1] - bases[lead] : Bytes;
    if (step > kPageBytes / kShortestRun) break;
    uint32_t count = std::countr_one((lanes & lanes_in_step(bases, lead, step)) >> lead);
    if (is_first && count < kShortestRun && lanes >> lead >> count != 0) break;
    const uint64_t address = address_of(lead);
    const uint32_t room = kPageBytes - Bytes - (address % kPageBytes & ~(Bytes - 1));
    if ((count - 1) * step > room) count = room / static_cast<uint32_t>(step) + 1;
    if (!take_run(address, lead, count, step)) break;
    lanes &= ~(low_bits(count) << lead);
  }
  return lanes;
}

/// Calls `take(page, run)` for each run of an access of `Bytes` a lane, as long as it gives true. This gives
/// the lanes that are left, which are all unless it `may_take` any.
template <uint32_t Bytes, class Take>
LaneMask take_runs(Warp& warp, const Instruction& in, LaneMask lanes, bool may_take, Take take) {
  const Instruction* const before = std::exchange(warp.contiguous_access, nullptr);
  if (!may_take) return lanes;
  const bool is_known = in.same_base_before != 0 && before == &in - in.same_base_before;
  const Operand& base = in.inputs[0];
  return base.is_wide() ? take_runs<Bytes>(warp, in, lanes, warp.values<uint64_t>(base), is_known, take)
                        : take_runs<Bytes>(warp, in, lanes, warp.values<uint32_t>(base), is_known, take);
}

}  // namespace warpfuzz::emulator
