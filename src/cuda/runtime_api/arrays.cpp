#include "cuda/runtime_api/arrays.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cuda/attributes/attributes.hpp"
#include "support/errors.hpp"

namespace warpfuzz::runtime_api {
namespace {

static_assert(static_cast<int>(ChannelKind::Float) == cudaChannelFormatKindFloat);

constexpr unsigned kShapeFlags = cudaArrayLayered | cudaArrayCubemap;
constexpr unsigned kUseFlags = cudaArraySurfaceLoadStore | cudaArrayTextureGather;
constexpr unsigned kRefusedFlags = cudaArrayColorAttachment | cudaArraySparse | cudaArrayDeferredMapping;

struct ArrayDescription {
  cudaChannelFormatDesc channels;
  cudaExtent extent;
  unsigned flags;
};

Geometry array_geometry(cudaExtent extent, unsigned flags) {
  const bool is_layered = (flags & cudaArrayLayered) != 0;
  require(extent.width != 0 && ((flags & kShapeFlags) == 0 || extent.depth != 0));
  if ((flags & cudaArrayCubemap) != 0) {
    require(extent.width == extent.height &&
            (is_layered ? extent.depth % kCubeFaces == 0 : extent.depth == kCubeFaces));
    return is_layered ? Geometry::LayeredCubemap : Geometry::Cubemap;
  }
  if (is_layered) return extent.height == 0 ? Geometry::Layered1D : Geometry::Layered2D;
  require(extent.height != 0 || extent.depth == 0);
  return extent.depth != 0 ? Geometry::Plain3D : extent.height != 0 ? Geometry::Plain2D : Geometry::Plain1D;
}

bool fits_device(Context& context, const Image& shape, unsigned flags) {
  const auto fit = [&](uint64_t size, cudaDeviceAttr limit) { return size <= device_limit(context, limit); };
  const bool is_surface = (flags & cudaArraySurfaceLoadStore) != 0;
  const uint64_t width = shape.width;
  const uint64_t height = shape.height;
  const uint64_t depth = shape.depth;
  if ((flags & cudaArrayTextureGather) != 0) {
    return shape.geometry == Geometry::Plain2D && fit(width, cudaDevAttrMaxTexture2DGatherWidth) &&
           fit(height, cudaDevAttrMaxTexture2DGatherHeight);
  }
  switch (shape.geometry) {
    case Geometry::Plain1D:
      return fit(width, is_surface ? cudaDevAttrMaxSurface1DWidth : cudaDevAttrMaxTexture1DWidth);
    case Geometry::Plain2D:
      return fit(width, cudaDevAttrMaxTexture2DWidth) && fit(height, cudaDevAttrMaxTexture2DHeight);
    case Geometry::Plain3D:
      return (fit(width, cudaDevAttrMaxTexture3DWidth) && fit(height, cudaDevAttrMaxTexture3DHeight) &&
              fit(depth, cudaDevAttrMaxTexture3DDepth)) ||
             (!is_surface && fit(width, cudaDevAttrMaxTexture3DWidthAlt) &&
              fit(height, cudaDevAttrMaxTexture3DHeightAlt) && fit(depth, cudaDevAttrMaxTexture3DDepthAlt));
    case Geometry::Layered1D:
      return fit(width, cudaDevAttrMaxTexture1DLayeredWidth) &&
             fit(depth, cudaDevAttrMaxTexture1DLayeredLayers);
    case Geometry::Layered2D:
      return fit(width, cudaDevAttrMaxTexture2DLayeredWidth) &&
             fit(height, cudaDevAttrMaxTexture2DLayeredHeight) &&
             fit(depth, cudaDevAttrMaxTexture2DLayeredLayers);
    default:
      return fit(width, cudaDevAttrMaxTextureCubemapWidth) &&
             fit(depth, cudaDevAttrMaxTextureCubemapLayeredLayers);
  }
}

void allocate_array(Context& context, cudaArray_t* array, const cudaChannelFormatDesc* channels,
                    cudaExtent extent, unsigned flags) {
  required(array) = nullptr;
  require_textures(context);
  require((flags & ~(kShapeFlags | kUseFlags | kRefusedFlags)) == 0);
  if ((flags & kRefusedFlags) != 0)
    throw Refusal(
        "warpfuzz does not implement cudaArraySparse, cudaArrayDeferredMapping or cudaArrayColorAttachment");
  const Image shape = {array_geometry(extent, flags), texel_format(required(channels)), extent.width,
                       std::max<uint64_t>(extent.height, 1), std::max<uint64_t>(extent.depth, 1)};
  require(fits_device(context, shape, flags));
  *array = static_cast<cudaArray_t>(
      pointer_to(create_array(context, shape, ArrayDescription{*channels, extent, flags})));
}

ArrayDescription description_of(Context& context, cudaArray_const_t array) {
  return std::any_cast<ArrayDescription>(find_array(context, array).origin.texture->description);
}

}  // namespace

TexelFormat texel_format(const cudaChannelFormatDesc& channels) {
  if (channels.f > cudaChannelFormatKindNone) {
    throw Refusal(
        fmt::format("warpfuzz does not implement cudaChannelFormatKind {}: it has signed, unsigned and float "
                    "channels, but no "
                    "block-compressed, planar, packed or normalised kind",
                    static_cast<int>(channels.f)));
  }
  const int bits = channels.x;
  const int count = channels.w != 0 ? 4 : channels.y != 0 ? 2 : 1;
  const bool are_alike = channels.y == (count > 1 ? bits : 0) && channels.z == (count > 2 ? bits : 0) &&
                         channels.w == channels.z;
  const bool has_size = bits == 16 || bits == 32 || (bits == 8 && channels.f != cudaChannelFormatKindFloat);
  require(are_alike && has_size && channels.f != cudaChannelFormatKindNone,
          cudaErrorInvalidChannelDescriptor);
  return {static_cast<ChannelKind>(channels.f), static_cast<uint8_t>(bits / 8), static_cast<uint8_t>(count)};
}

uint64_t device_limit(Context& context, cudaDeviceAttr attribute) {
  return device_attribute(context.platform.model(), context.device(), attribute).value_or(0);
}

extern "C" {

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, size_t width,
                            size_t height, unsigned flags) {
  return device_call(__func__, [&](Context& context) {
    allocate_array(context, array, channels, {width, height, 0}, flags);
  });
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* channels, cudaExtent extent,
                              unsigned flags) {
  return device_call(__func__,
                     [&](Context& context) { allocate_array(context, array, channels, extent, flags); });
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return cleanup_call(
      __func__, [&](Context& context) { destroy_handle(context, MemoryKind::Array, address_of(array)); });
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* channels, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  return device_call(__func__, [&](Context& context) {
    const ArrayDescription description = description_of(context, array);
    set_if_wanted(channels, description.channels);
    set_if_wanted(extent, description.extent);
    set_if_wanted(flags, description.flags);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* channels, cudaArray_const_t array) {
  return device_call(__func__,
                     [&](Context& context) { required(channels) = description_of(context, array).channels; });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
