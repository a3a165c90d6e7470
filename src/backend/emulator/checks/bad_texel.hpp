#pragma once

#include <array>

#include "backend/emulator/execution/warp.hpp"
#include "backend/texture.hpp"

/// Faults in the use of a texture or surface `object`. Those in the memory beneath it are found as any others
/// are.
namespace warpfuzz::checks {

// These end the launch, unless the user has accepted the fault.

/// `found` is the allocation that the handle leads to, if any.
void report_bad_handle(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                       const Allocation* found, MemoryKind wanted);
/// `place` is the byte within its row, the row, and the slice or layer.
void report_bad_surface_access(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                               const Allocation& object, std::array<int64_t, 3> place, int64_t bytes);

// The launch goes on after these, as it does on a card.

void report_wrong_geometry(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                           const Allocation& object, Geometry used_as);
void report_fetch_outside(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                          const Allocation& object);

}  // namespace warpfuzz::checks
