#pragma once

#include <vector>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/program/decoder.hpp"
#include "backend/texture.hpp"

/// What the instructions for textures and surfaces share. Input 0 is a handle, which a layer and the
/// coordinates follow as far as the geometry has them. `Instruction::mode` is that geometry.
namespace warpfuzz::emulator {

Geometry take_geometry(Decoder& d);
/// Reads the operand `[handle]`.
Operand handle_input(Decoder& d, size_t position);
/// Reads the operand `[handle, {coordinates}]`, without the padding of the vector.
std::vector<Operand> image_inputs(Decoder& d, size_t position, Geometry geometry, ptx::Type coordinate);

inline Geometry geometry_of(const Instruction& in) { return static_cast<Geometry>(in.mode); }
constexpr bool has_layers(Geometry geometry) {
  return geometry == Geometry::Layered1D || geometry == Geometry::Layered2D ||
         geometry == Geometry::LayeredCubemap;
}

/// One lane's layer and coordinates, as bits. Those that the instruction lacks are zero.
struct ImagePosition {
  uint32_t layer = 0;
  std::array<uint32_t, 3> coordinates{};
};
ImagePosition position_of(const Warp& warp, const Instruction& in, uint32_t lane);

void zero_results(const Warp& warp, const Instruction& in, LaneMask lanes);

/// Calls `visit(object, its lanes)` for each handle that the lanes hold. A bad one is reported and ends the
/// launch. If the user has accepted it, its lanes get zeros, which are poison from result `first_value` on.
template <class Visit>
void for_each_object(Warp& warp, const Instruction& in, LaneMask lanes, MemoryKind kind, uint32_t first_value,
                     Visit visit) {
  const uint64_t* handles = warp.values<uint64_t>(in.inputs[0]);
  while (lanes != 0) {
    const uint64_t handle = handles[first_lane(lanes)];
    const LaneMask alike = lanes & lanes_where([&](uint32_t lane) { return handles[lane] == handle; });
    lanes &= ~alike;
    const GlobalMemory::Entry* entry = warp.launch->machine.memory.find(handle);
    const Allocation* object = entry == nullptr ? nullptr : &entry->allocation;
    if (is_live_handle(handle, object, kind) && object->origin.device == warp.launch->device) {
      visit(*object, alike);
      continue;
    }
    hooks::on_bad_handle(warp, in, first_lane(alike), object, kind);
    zero_results(warp, in, alike);
    hooks::on_results_dropped(warp, in.all_results().subspan(first_value), alike);
  }
}

}  // namespace warpfuzz::emulator
