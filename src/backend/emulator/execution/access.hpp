#pragma once

#include <cstring>
#include <string>

#include "backend/emulator/execution/local_objects.hpp"
#include "backend/emulator/execution/warp.hpp"
#include "backend/emulator/memory/memory_object.hpp"

namespace warpfuzz::emulator {

inline uint64_t in_generic_space(ptx::Space space, uint64_t address) {
  if (space != ptx::Space::Shared && space != ptx::Space::Local) return address;
  return generic_address(space == ptx::Space::Shared ? kSharedWindow : kLocalWindow,
                         static_cast<uint32_t>(address));
}

/// A generic shared address, as the block that it lies in has it. The block is null if the cluster has none
/// of that rank.
struct SharedPlace {
  Block* block;
  uint64_t address;
};
SharedPlace locate_shared(const Warp& warp, uint64_t address);

/// One memory access by many lanes, taken a page at a time:
///
///     for (Access access(warp, in, lanes); access.next();) { ... access.lanes ... }
///
/// A bad address is reported and ends the launch. If the user has accepted it, its lanes get a page of poison
/// that nothing else sees.
struct Access : AccessPattern {
  /// At input 0 plus its displacement, as `in.memory` describes it. A lane's address is read when its turn
  /// comes.
  Access(Warp& by, const Instruction& in, LaneMask all_lanes)
      : warp(by),
        instruction(in),
        use(in.memory),
        remaining(all_lanes),
        bases(by.values<uint32_t>(in.inputs[0])),
        has_wide_bases(in.inputs[0].is_wide()),
        displacement(by.displacement_of(in) +
                     (use.in_frame ? local_address(LocalObjects::kWholeStack, by.frame->stack_base) : 0)) {
    bytes = use.bytes;
  }
  /// Makes an access at generic addresses that the caller has worked out, and keeps while it lasts.
  Access(Warp& by, const Instruction& in, const MemoryUse& how, const Lanes<uint64_t>& addresses,
         LaneMask all_lanes)
      : warp(by), instruction(in), use(how), remaining(all_lanes), bases(addresses.data()) {
    use.space = ptx::Space::Generic;
    bytes = use.bytes;
  }

  /// Moves on to the lanes that share a page with the first one that is left.
  bool next() { return remaining != 0 && take_next_page(); }

  /// Whether the current lanes have a bad address.
  bool was_dropped() const;
  bool is_visible_to_others() const { return space == ptx::Space::Global || space == ptx::Space::Shared; }
  /// Gives the generic address of a lane that has not yet loaded anything.
  uint64_t address(uint32_t lane) const {
    const uint64_t base = has_wide_bases ? static_cast<const uint64_t*>(bases)[lane]
                                         : static_cast<const uint32_t*>(bases)[lane];
    return in_generic_space(use.space, base + displacement);
  }
  /// The same for a lane of the current page, whichever pool or sub-allocation it goes through.
  uint64_t location(uint32_t lane) const { return page->address + offsets[lane]; }
  std::byte* data(uint32_t lane) const { return page->data + offsets[lane]; }

  template <class T>
  T load(uint32_t lane, uint32_t element = 0) const {
    T value;
    std::memcpy(&value, data(lane) + element * sizeof value, sizeof value);
    return value;
  }
  /// Returns whether that changed memory.
  template <class T>
  bool store(uint32_t lane, uint32_t element, T value) const {
    const bool changes = load<T>(lane, element) != value;
    std::memcpy(data(lane) + element * sizeof value, &value, sizeof value);
    return changes;
  }

  Warp& warp;
  const Instruction& instruction;
  MemoryUse use;
  LaneMask remaining;
  const void* bases;
  bool has_wide_bases = true;
  uint64_t displacement = 0;

  // These are for the current page, as is the pattern.
  Page* page = nullptr;
  ptx::Space space = ptx::Space::Global;  ///< Global, Shared, Local or Param.
  uint64_t lead_address = 0;              ///< This is the generic address of its first lane.
  ByteRange valid;                        ///< Its object has these offsets, unless that is local.
  Block* owner = nullptr;                 ///< It is set for shared memory.

 private:
  bool take_next_page();
};

/// The generic address that one lane gives to an operand of `space`.
inline uint64_t generic_address_of(const Warp& warp, const Operand& base, uint64_t offset, ptx::Space space,
                                   uint32_t lane) {
  return in_generic_space(space, warp.value(base, lane) + offset);
}

/// For what the device's built-in functions read, one lane at a time. Addresses are generic.
uint64_t read_value(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address, uint8_t bytes);
std::string read_string(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address);

/// Tell the checkers of the current page's part of an access, once it is done. `values` are the registers
/// that were loaded or stored, element by element; `changed` are the lanes whose store made a difference.
void finish_load(Access& access, std::span<const Operand> values);
void finish_store(Access& access, std::span<const Operand> values, LaneMask changed);
void finish_atomic(Access& access, LaneMask stored, LaneMask changed);
/// The same for an operation on an mbarrier, which the race detector does not take for an access.
void finish_barrier_operation(Access& access);

}  // namespace warpfuzz::emulator
