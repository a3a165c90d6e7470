#pragma once

#include <cstring>
#include <string>

#include "backend/emulator/execution/warp.hpp"

namespace warpfuzz::emulator {

/// One memory access by many lanes, taken a page at a time:
///
///     for (Access access(warp, in, lanes); access.next();) { ... access.lanes ... }
///
/// A bad address is reported and ends the launch. If the user has accepted it, its lanes get a page of poison
/// that nothing else sees.
struct Access {
  /// At input 0 plus the immediate, as `in.memory` describes it.
  Access(Warp& by, const Instruction& in, LaneMask all_lanes);
  /// Makes an access at generic addresses that the caller has worked out.
  Access(Warp& by, const Instruction& in, const MemoryUse& how, const Lanes<uint64_t>& addresses,
         LaneMask all_lanes);

  /// Moves on to the lanes that share a page with the first one that is left.
  bool next();
  /// Whether the current lanes have a bad address.
  bool was_dropped() const;
  bool is_visible_to_others() const { return space == ptx::Space::Global || space == ptx::Space::Shared; }

  uint64_t address(uint32_t lane) const { return uint64_t{high[lane]} << 32 | low[lane]; }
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
  Lanes<uint32_t> low;
  Lanes<uint32_t> high;

  // The current page.
  Page* page = nullptr;
  ptx::Space space = ptx::Space::Global;  ///< Global, Shared, Local or Param.
  LaneMask lanes = 0;
  bool contiguous = false;  ///< The lanes are adjacent, and so are their bytes.
  Lanes<uint32_t> offsets;
};

/// The generic address that one lane gives to an operand of `space`.
uint64_t generic_address_of(const Warp& warp, const Operand& base, uint64_t offset, ptx::Space space,
                            uint32_t lane);

/// For what the device's built-in functions read, one lane at a time. Addresses are generic.
uint64_t read_value(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address, uint8_t bytes);
std::string read_string(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address);

/// Tell the checkers of the current page's part of an access, once it is done. `values` are the registers
/// that were loaded or stored, element by element; `changed` are the lanes whose store made a difference.
void finish_load(Access& access, std::span<const Operand> values);
void finish_store(Access& access, std::span<const Operand> values, LaneMask changed);
void finish_atomic(Access& access, LaneMask stored, LaneMask changed);

}  // namespace warpfuzz::emulator
