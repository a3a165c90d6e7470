#include <algorithm>
#include <array>
#include <optional>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/instructions/transfers.hpp"
#include "backend/emulator/textures/image_operands.hpp"

/// A surface access is two instructions: one finds the address, and an ordinary load or store uses it.
namespace warpfuzz::emulator {
namespace {

/// These are in the order of the modifiers.
enum class Boundary : uint8_t { Trap, Clamp, Zero };

/// The results of `locate_on_surface`. The values that a load will give follow them, and start as zero.
enum Located : uint8_t { LocatedAddress, LocatedInside, LocatedValues };

/// The card looks at no more of a layer's number.
constexpr uint32_t kLayerMask = 0xffff;

/// A card takes some geometries for others, with zero for a slice or layer that is missing.
bool can_address(Geometry instruction, Geometry image) {
  const auto is_1d = [](Geometry geometry) {
    return geometry == Geometry::Plain1D || geometry == Geometry::Layered1D;
  };
  if (instruction == Geometry::Plain3D) return image == Geometry::Plain3D;
  return is_1d(instruction) == is_1d(image) &&
         (instruction != Geometry::Layered2D || image != Geometry::Plain3D);
}

/// Gives the byte within its row, the row, and the slice or layer.
std::array<int64_t, 3> place_on_surface(const Warp& warp, const Instruction& in, uint32_t lane,
                                        Boundary boundary) {
  const auto [layer, coordinates] = position_of(warp, in, lane);
  const auto [x, y, z] = std::bit_cast<std::array<int32_t, 3>>(coordinates);
  if (!has_layers(geometry_of(in))) return {x, y, z};
  return {
      x, y,
      boundary == Boundary::Trap ? static_cast<int32_t>(layer) : static_cast<int32_t>(layer & kLayerMask)};
}

std::optional<DeviceAddress> address_on_surface(const Image& image, std::array<int64_t, 3> place,
                                                int64_t bytes, Boundary boundary) {
  const std::array last = {static_cast<int64_t>(image.row_bytes()) / bytes * bytes - bytes,
                           static_cast<int64_t>(image.height) - 1, static_cast<int64_t>(image.depth) - 1};
  for (size_t axis = 0; axis < place.size(); ++axis) {
    if (place[axis] >= 0 && place[axis] <= last[axis]) continue;
    if (boundary != Boundary::Clamp || last[axis] < 0) return std::nullopt;
    place[axis] = std::clamp<int64_t>(place[axis], 0, last[axis]);
  }
  return image.row(place[1], place[2]) + place[0];
}

/// The immediate is the size of the access.
template <Boundary Mode>
void locate_on_surface(Warp& warp, const Instruction& in, LaneMask lanes) {
  const auto bytes = static_cast<int64_t>(in.immediate);
  for_each_object(warp, in, lanes, MemoryKind::SurfaceObject, LocatedValues,
                  [&](const Allocation& object, LaneMask alike) {
                    const Image& image = object.origin.texture->image;
                    if (!can_address(geometry_of(in), image.geometry)) {
                      hooks::on_wrong_geometry(warp, in, first_lane(alike), object, geometry_of(in));
                      return zero_results(warp, in, alike);
                    }
                    for (const uint32_t lane : each_lane(alike)) {
                      const std::array<int64_t, 3> place = place_on_surface(warp, in, lane, Mode);
                      const bool is_aligned = place[0] % bytes == 0;
                      const std::optional<DeviceAddress> address =
                          is_aligned ? address_on_surface(image, place, bytes, Mode) : std::nullopt;
                      zero_results(warp, in, kLaneBit[lane]);
                      if (address) {
                        warp.set_value(in.results[LocatedAddress], lane, *address);
                        warp.set_value(in.results[LocatedInside], lane, 1);
                      } else if (Mode == Boundary::Trap || !is_aligned) {
                        hooks::on_bad_surface_access(warp, in, lane, object, place, bytes);
                        hooks::on_results_dropped(warp, in.all_results().subspan(LocatedValues),
                                                  kLaneBit[lane]);
                      }
                    }
                  });
}

void emit_surface_access(Decoder& d, bool writes) {
  constexpr std::array<Handler, 3> kLocators = {locate_on_surface<Boundary::Trap>,
                                                locate_on_surface<Boundary::Clamp>,
                                                locate_on_surface<Boundary::Zero>};
  if (!d.take("b")) Decoder::unsupported("its conversion to the surface's format");
  const Geometry geometry = take_geometry(d);
  if (geometry > Geometry::Layered2D) Decoder::unsupported("its geometry");
  const Handler locate = kLocators.at(d.require_one_of({"trap", "clamp", "zero"}));
  const bool bypasses_l1 = d.take_one_of({"cg", "cv", "ca", "cs", "wb", "wt"}).value_or(2) < 2;
  const ptx::Type type = d.take_type();
  const std::vector<Operand> values = writes ? d.input_list(1, type) : d.result_list(0, type);
  const uint8_t bytes = take_access_size(d, type, values.size());
  if (bytes == 0 || bytes > kWidestSurfaceAccess) Decoder::unsupported("its size");

  const Operand address = d.temporary(ptx::Type::U64);
  const Operand inside = d.temporary(ptx::Type::Pred);
  std::vector<Operand> located = {address, inside};
  std::vector<Operand> inputs = {address};
  std::ranges::copy(values, std::back_inserter(writes ? inputs : located));
  d.emit(locate, std::move(located), image_inputs(d, writes ? 0 : 1, geometry, ptx::Type::S32))
      .mode(static_cast<uint32_t>(geometry))
      .immediate(bytes)
      .flow(Flow::Originates);

  IrInstruction& access =
      writes ? d.emit(store_handler(type, values.size()), {}, std::move(inputs)).flow(Flow::Stores)
             : d.emit(load_handler(type, values.size()), values, std::move(inputs)).flow(Flow::Originates);
  access.instruction.guard = inside;
  access.instruction.memory = {.bytes = bytes,
                               .space = ptx::Space::Global,
                               .reads = !writes,
                               .writes = writes,
                               .bypasses_l1 = bypasses_l1,
                               .non_coherent = !writes && !bypasses_l1};
}

}  // namespace

OpcodeTable surface_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"suld", [](Decoder& d) { emit_surface_access(d, false); }},
      {"sust", [](Decoder& d) { emit_surface_access(d, true); }},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
