#include <array>
#include <bit>

#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/textures/image_operands.hpp"
#include "backend/emulator/textures/texel_values.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint32_t kResults = 4;

/// The size is that of the texture at hand, which decoding cannot know.
constexpr MemoryUse texel_read(uint32_t bytes) {
  return {
      .bytes = static_cast<uint8_t>(bytes), .space = ptx::Space::Global, .reads = true, .non_coherent = true};
}

/// What the lanes that share a texture read of it.
struct TexelReads {
  TexelReads(Warp& by, const Instruction& instruction, const Allocation& object, LaneMask which)
      : warp(by), in(instruction), texture(*object.origin.texture), lanes(which) {}

  /// Reads one tap of each lane. `results` has the register that each channel will go into, or null.
  void read(uint32_t tap, std::array<const Operand*, kMaxChannels> results) {
    const TexelFormat& format = texture.image.format;
    Lanes<uint64_t> addresses{};
    LaneMask reading = 0;
    for (const uint32_t lane : each_lane(lanes)) {
      const Tap& wanted = taps[lane][tap];
      addresses[lane] = wanted.address;
      if (wanted.address != kInBorder) {
        reading |= kLaneBit[lane];
      } else if (wanted.is_read) {
        for (uint32_t channel = 0; channel < format.channels; ++channel)
          stored[lane][channel][tap] = stored_border(texture, channel);
      }
    }
    if (reading == 0) return;
    for (Access access(warp, in, texel_read(format.bytes()), addresses, reading); access.next();) {
      for (uint32_t channel = 0; channel < format.channels; ++channel) {
        if (results[channel] == nullptr) continue;
        for (const uint32_t lane : each_lane(access.lanes))
          stored[lane][channel][tap] = channel_in(access, lane, channel);
        hooks::on_texel_channel(access, *results[channel], channel * format.channel_bytes,
                                format.channel_bytes, converts_texels(texture));
      }
      finish_load(access, {});
    }
  }

  uint32_t channel_in(const Access& access, uint32_t lane, uint32_t channel) const {
    switch (texture.image.format.channel_bytes) {
      case 1: return access.load<uint8_t>(lane, channel);
      case 2: return access.load<uint16_t>(lane, channel);
      default: return access.load<uint32_t>(lane, channel);
    }
  }

  /// Reads the taps, and gives each channel its result. The channels that the texture lacks are zero.
  void sample(bool filters) {
    const uint32_t tap_count = !filters                                      ? 1
                               : texture.image.geometry == Geometry::Plain3D ? kMaxTaps
                                                                             : kTapsPerSlice;
    for (uint32_t tap = 0; tap < tap_count; ++tap)
      read(tap, {in.results, in.results + 1, in.results + 2, in.results + 3});
    for (uint32_t channel = 0; channel < kResults; ++channel) {
      uint32_t* values = warp.values<uint32_t>(in.results[channel]);
      for (const uint32_t lane : each_lane(lanes)) {
        values[lane] = channel >= texture.image.format.channels ? 0
                       : filters ? filtered_value(texture, taps[lane], stored[lane][channel])
                                 : unfiltered_value(texture, stored[lane][channel][0]);
      }
    }
  }

  Warp& warp;
  const Instruction& in;
  const Texture& texture;
  LaneMask lanes;
  std::array<Taps, kWarpSize> taps;
  std::array<std::array<TapValues, kMaxChannels>, kWarpSize> stored{};
};

/// A card takes the geometries of one family for each other, with zero for a coordinate or layer that is
/// missing.
Geometry texture_family(Geometry geometry) {
  if (geometry == Geometry::Plain1D || geometry == Geometry::Layered2D) return Geometry::Plain2D;
  return geometry == Geometry::LayeredCubemap ? Geometry::Cubemap : geometry;
}

/// Calls `look_up(object, reads)` for each texture that the lanes use.
template <class LookUp>
void for_each_texture(Warp& warp, const Instruction& in, LaneMask lanes, LookUp look_up) {
  for_each_object(warp, in, lanes, MemoryKind::TextureObject, 0,
                  [&](const Allocation& object, LaneMask alike) {
                    const Image& image = object.origin.texture->image;
                    if (texture_family(geometry_of(in)) != texture_family(image.geometry) || image.empty()) {
                      hooks::on_wrong_geometry(warp, in, first_lane(alike), object, geometry_of(in));
                      return zero_results(warp, in, alike);
                    }
                    TexelReads reads(warp, in, object, alike);
                    look_up(object, reads);
                  });
}

SamplePoint point_of(const Warp& warp, const Instruction& in, uint32_t lane) {
  const ImagePosition position = position_of(warp, in, lane);
  return {std::bit_cast<std::array<float, 3>>(position.coordinates), position.layer};
}

void fetch_texel(Warp& warp, const Instruction& in, LaneMask lanes) {
  for_each_texture(warp, in, lanes, [&](const Allocation& object, TexelReads& reads) {
    const Image& image = reads.texture.image;
    const uint32_t* indices = warp.values<uint32_t>(in.inputs[1]);
    const LaneMask outside =
        reads.lanes & lanes_where([&](uint32_t lane) { return indices[lane] >= image.width; });
    if (outside != 0) hooks::on_fetch_outside(warp, in, first_lane(outside), object);
    for (const uint32_t lane : each_lane(reads.lanes & ~outside))
      reads.taps[lane][0] = whole_tap(image.base + uint64_t{indices[lane]} * image.format.bytes());
    reads.sample(false);
  });
}

void sample_texture(Warp& warp, const Instruction& in, LaneMask lanes) {
  for_each_texture(warp, in, lanes, [&](const Allocation& /*object*/, TexelReads& reads) {
    for (const uint32_t lane : each_lane(reads.lanes))
      reads.taps[lane] = taps_of_sample(reads.texture, point_of(warp, in, lane));
    reads.sample(reads.texture.sampler.filters);
  });
}

/// The immediate is the channel.
void gather_texels(Warp& warp, const Instruction& in, LaneMask lanes) {
  for_each_texture(warp, in, lanes, [&](const Allocation& /*object*/, TexelReads& reads) {
    for (const uint32_t lane : each_lane(reads.lanes))
      reads.taps[lane] = taps_of_gather(reads.texture, point_of(warp, in, lane));
    for (uint32_t tap = 0; tap < kResults; ++tap) {
      std::array<const Operand*, kMaxChannels> results{};
      results[in.immediate] = &in.results[tap];
      reads.read(tap, results);
      for (const uint32_t lane : each_lane(reads.lanes))
        warp.values<uint32_t>(in.results[tap])[lane] =
            gathered_value(reads.texture, reads.stored[lane][in.immediate][tap]);
    }
  });
}

/// Layers count as the next dimension. A surface sees the faces of a cube as layers.
std::array<uint64_t, 3> queried_size(const Image& image, bool is_surface) {
  switch (image.geometry) {
    case Geometry::Linear: return {image.width};
    case Geometry::Plain1D: return {image.width, is_surface ? 0U : 1U};
    case Geometry::Plain2D: return {image.width, image.height};
    case Geometry::Layered1D: return {image.width, image.depth};
    case Geometry::Cubemap: return {image.width, image.height, is_surface ? image.depth : 0};
    case Geometry::LayeredCubemap:
      return {image.width, image.height, image.depth / (is_surface ? 1 : kCubeFaces)};
    default: return {image.width, image.height, image.depth};
  }
}

/// The immediate is the axis.
template <MemoryKind Kind>
void query_size(Warp& warp, const Instruction& in, LaneMask lanes) {
  for_each_object(warp, in, lanes, Kind, 0, [&](const Allocation& object, LaneMask alike) {
    const uint64_t size =
        queried_size(object.origin.texture->image, Kind == MemoryKind::SurfaceObject)[in.immediate];
    for (const uint32_t lane : each_lane(alike)) warp.set_value(in.results[0], lane, size);
  });
}

/// The type of the results only names the registers: the texture's format decides what they get.
IrInstruction& emit_lookup(Decoder& d, Handler handler, Geometry geometry, ptx::Type result,
                           ptx::Type coordinate) {
  if (!d.take("v4") || ptx::size_of(result) != 4 || result == ptx::Type::F16x2)
    Decoder::unsupported("its type");
  if (d.operand(0).kind == ptx::Operand::Kind::Pair) Decoder::unsupported("its test for sparse residency");
  if (d.elements(0).size() != kResults) Decoder::unsupported("its operands");
  IrInstruction& ir = d.emit(handler, d.result_list(0, result), image_inputs(d, 1, geometry, coordinate));
  ir.instruction.memory = texel_read(1);
  return ir.mode(static_cast<uint32_t>(geometry)).flow(Flow::Originates);
}

void decode_tex(Decoder& d) {
  if (d.take("grad")) Decoder::unsupported("its gradients");
  // No texture has mipmaps, so every level of detail is the first.
  if (d.take_one_of({"base", "level"}) == 1U) d.operand(2);
  const Geometry geometry = take_geometry(d);
  const ptx::Type result = d.take_type();
  const ptx::Type coordinate = d.take_type();
  const bool fetches = geometry == Geometry::Plain1D && coordinate == ptx::Type::S32;
  if (!fetches && coordinate != ptx::Type::F32) Decoder::unsupported("the type of its coordinates");
  emit_lookup(d, fetches ? fetch_texel : sample_texture, fetches ? Geometry::Linear : geometry, result,
              coordinate);
}

void decode_tld4(Decoder& d) {
  const uint32_t channel = d.require_one_of({"r", "g", "b", "a"});
  const ptx::Type result = d.take_type();
  if (!d.take("2d") || !d.take("f32")) Decoder::unsupported("its geometry");
  emit_lookup(d, gather_texels, Geometry::Plain2D, result, ptx::Type::F32).immediate(channel);
}

template <MemoryKind Kind>
void decode_size_query(Decoder& d) {
  const uint32_t axis = d.require_one_of({"width", "height", "depth"});
  d.require_one_of({"b32"});
  d.emit(query_size<Kind>, {d.result(0, ptx::Type::B32)}, {handle_input(d, 1)})
      .immediate(axis)
      .flow(Flow::Originates);
}

}  // namespace

OpcodeTable texture_opcodes() {
  static constexpr auto kOpcodes = std::to_array<Opcode>({
      {"tex", decode_tex},
      {"tld4", decode_tld4},
      {"txq", decode_size_query<MemoryKind::TextureObject>},
      {"suq", decode_size_query<MemoryKind::SurfaceObject>},
  });
  return kOpcodes;
}

}  // namespace warpfuzz::emulator
