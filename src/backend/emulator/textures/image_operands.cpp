#include "backend/emulator/textures/image_operands.hpp"

namespace warpfuzz::emulator {
namespace {

const ptx::Operand& bracketed(Decoder& d, size_t position, size_t parts) {
  const ptx::Operand& brackets = d.operand(position);
  if (brackets.kind != ptx::Operand::Kind::Address || brackets.value != 0)
    Decoder::unsupported("its address");
  if (brackets.elements.size() != parts)
    Decoder::unsupported(brackets.elements.size() > parts ? "a separate sampler" : "its address");
  if (brackets.elements[0].kind != ptx::Operand::Kind::Register)
    Decoder::unsupported("a texture or surface reference");
  return brackets;
}

size_t coordinates_in(Geometry geometry) {
  switch (geometry) {
    case Geometry::Linear:
    case Geometry::Plain1D:
    case Geometry::Layered1D: return 1;
    case Geometry::Plain2D:
    case Geometry::Layered2D: return 2;
    default: return 3;
  }
}

}  // namespace

Geometry take_geometry(Decoder& d) {
  return static_cast<Geometry>(static_cast<uint32_t>(Geometry::Plain1D) +
                               d.require_one_of({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"}));
}

Operand handle_input(Decoder& d, size_t position) {
  return d.input(bracketed(d, position, 1).elements[0], ptx::Type::U64);
}

std::vector<Operand> image_inputs(Decoder& d, size_t position, Geometry geometry, ptx::Type coordinate) {
  const ptx::Operand& brackets = bracketed(d, position, 2);
  const ptx::Operand& vector = brackets.elements[1];
  const std::span<const ptx::Operand> given =
      vector.kind == ptx::Operand::Kind::List ? vector.elements : std::span(&vector, 1);
  const size_t layers = has_layers(geometry) ? 1 : 0;
  if (given.size() < layers + coordinates_in(geometry)) Decoder::unsupported("too few coordinates");
  std::vector<Operand> inputs = {d.input(brackets.elements[0], ptx::Type::U64)};
  for (size_t i = 0; i < layers + coordinates_in(geometry); ++i)
    inputs.push_back(d.input(given[i], i < layers ? ptx::Type::U32 : coordinate));
  return inputs;
}

ImagePosition position_of(const Warp& warp, const Instruction& in, uint32_t lane) {
  ImagePosition position;
  uint32_t input = 1;
  if (has_layers(geometry_of(in))) position.layer = warp.values<uint32_t>(in.inputs[input++])[lane];
  for (uint32_t axis = 0; input < in.input_count; ++axis)
    position.coordinates[axis] = warp.values<uint32_t>(in.inputs[input++])[lane];
  return position;
}

void zero_results(const Warp& warp, const Instruction& in, LaneMask lanes) {
  for (const Operand& result : in.all_results()) {
    for (const uint32_t lane : each_lane(lanes)) warp.set_value(result, lane, 0);
  }
}

}  // namespace warpfuzz::emulator
