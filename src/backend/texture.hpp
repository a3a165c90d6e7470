#pragma once

#include <any>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "backend/allocation.hpp"

/// What CUDA arrays, texture objects and surface objects tell the kernels that use them.
namespace warpfuzz {

/// The shape of an image, and of the coordinates that an instruction gives for one.
enum class Geometry : uint8_t {
  Linear,  ///< It is read by a whole index, as with `tex1Dfetch`.
  Plain1D,
  Plain2D,
  Plain3D,
  Layered1D,
  Layered2D,
  Cubemap,
  LayeredCubemap,
};

inline constexpr uint32_t kCubeFaces = 6;
inline constexpr uint32_t kMaxChannels = 4;
inline constexpr uint32_t kWidestSurfaceAccess = 16;

/// These have the numbers of `cudaChannelFormatKind`.
enum class ChannelKind : uint8_t { Signed, Unsigned, Float };

struct TexelFormat {
  ChannelKind kind = ChannelKind::Float;
  uint8_t channel_bytes = 4;
  uint8_t channels = 1;

  uint32_t bytes() const { return uint32_t{channel_bytes} * channels; }
};

/// Texels in device memory. Layers and the faces of a cube are slices, which follow each other with no gap.
struct Image {
  Geometry geometry = Geometry::Linear;
  TexelFormat format;
  uint64_t width = 0;
  uint64_t height = 1;
  uint64_t depth = 1;
  DeviceAddress base = 0;
  uint64_t row_pitch = 0;

  bool empty() const { return width == 0 || height == 0; }
  uint64_t row_bytes() const { return width * format.bytes(); }
  uint64_t slice_pitch() const { return row_pitch * height; }
  DeviceAddress row(uint64_t y, uint64_t z) const { return base + y * row_pitch + z * slice_pitch(); }
};

/// These have the numbers of `cudaTextureAddressMode`.
enum class AddressMode : uint8_t { Wrap, Clamp, Mirror, Border };

struct Sampler {
  std::array<AddressMode, 3> modes{};
  bool filters = false;
  bool normalizes_values = false;
  bool has_normalized_coordinates = false;
  std::array<uint32_t, kMaxChannels> border{};  ///< These are floats, unless the texture gives integers.
};

struct Texture {
  Image image;
  Sampler sampler;       ///< Arrays and surfaces do not use it.
  std::any description;  ///< The API keeps the program's own words here, to answer its queries.
};

/// A handle lies this far below its allocation. So it still finds that, but is no pointer into it.
inline constexpr uint64_t kHandleDistance = uint64_t{1} << 32;
constexpr uint64_t handle_of(DeviceAddress base) { return base - kHandleDistance; }

/// Such as "layered 2-D".
std::string_view name_of(Geometry geometry);
/// Such as "texture object".
std::string_view name_of(MemoryKind kind);
/// Such as "640 x 480".
std::string describe(const Image& image);
/// `found` is the allocation that the handle leads to, if any.
inline bool is_live_handle(uint64_t handle, const Allocation* found, MemoryKind wanted) {
  return found != nullptr && found->origin.kind == wanted && handle == handle_of(found->base) &&
         !found->freed;
}
/// Says what is wrong with any other handle. The message is a noun phrase, such as "a null texture object".
Finding bad_handle_finding(uint64_t handle, const Allocation* found, MemoryKind wanted);

}  // namespace warpfuzz
