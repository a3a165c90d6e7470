#include <algorithm>
#include <bit>
#include <cstring>

#include "cuda/runtime_api/arrays.hpp"
#include "support/errors.hpp"

namespace warpfuzz::runtime_api {
namespace {

static_assert(static_cast<int>(AddressMode::Border) == cudaAddressModeBorder);

/// An H200 reads this much linear memory, which is more than `cudaDevAttrMaxTexture1DLinearWidth` promises.
constexpr uint64_t kMaxLinearTexels = uint64_t{1} << 30;
constexpr uint64_t kMaxLinearBytes = uint64_t{1} << 32;

struct ObjectDescription {
  cudaResourceDesc resource{};
  cudaTextureDesc sampling{};
};

/// It takes only the fields that CUDA 12 has too, whose structure is shorter.
void copy_resource(cudaResourceDesc& to, const cudaResourceDesc& from) {
  to.resType = from.resType;
  std::memcpy(&to.res, &from.res, sizeof from.res.pitch2D);
}

uint64_t max_linear_texels(TexelFormat format) {
  return std::min(kMaxLinearTexels, kMaxLinearBytes / format.bytes());
}

DeviceAddress texture_base(Context& context, const void* pointer) {
  require(pointer != nullptr &&
          address_of(pointer) % device_limit(context, cudaDevAttrTextureAlignment) == 0);
  return address_of(pointer);
}

Image linear_image(Context& context, const cudaResourceDesc& resource) {
  const auto& [pointer, channels, bytes] = resource.res.linear;
  const TexelFormat format = texel_format(channels);
  require(bytes / format.bytes() <= max_linear_texels(format));
  return {.format = format, .width = bytes / format.bytes(), .base = texture_base(context, pointer)};
}

Image pitched_image(Context& context, const cudaResourceDesc& resource) {
  const auto& [pointer, channels, width, height, pitch] = resource.res.pitch2D;
  const Image image = {
      Geometry::Plain2D, texel_format(channels), width, height, 1, texture_base(context, pointer), pitch};
  require(pitch % device_limit(context, cudaDevAttrTexturePitchAlignment) == 0 &&
          pitch <= device_limit(context, cudaDevAttrMaxTexture2DLinearPitch) &&
          width <= device_limit(context, cudaDevAttrMaxTexture2DLinearWidth) &&
          height <= device_limit(context, cudaDevAttrMaxTexture2DLinearHeight));
  return image;
}

Image image_of_resource(Context& context, const cudaResourceDesc& resource) {
  switch (resource.resType) {
    case cudaResourceTypeArray: return find_array(context, resource.res.array.array).origin.texture->image;
    case cudaResourceTypeLinear: return linear_image(context, resource);
    case cudaResourceTypePitch2D: return pitched_image(context, resource);
    case cudaResourceTypeMipmappedArray:
      throw Refusal("warpfuzz does not implement cudaResourceTypeMipmappedArray");
  }
  fail(cudaErrorInvalidValue);
}

void refuse_unknown_sampling(const cudaTextureDesc& sampling) {
  if (sampling.sRGB != 0) throw Refusal("warpfuzz does not implement cudaTextureDesc::sRGB");
  if (sampling.maxAnisotropy > 1) throw Refusal("warpfuzz does not implement cudaTextureDesc::maxAnisotropy");
  if (sampling.seamlessCubemap != 0)
    throw Refusal("warpfuzz does not implement cudaTextureDesc::seamlessCubemap");
}

/// The settings for mipmaps mean nothing to an image that has none.
Sampler sampler_for(const cudaTextureDesc& sampling, TexelFormat format) {
  refuse_unknown_sampling(sampling);
  require(static_cast<unsigned>(sampling.filterMode) <= cudaFilterModeLinear &&
          static_cast<unsigned>(sampling.readMode) <= cudaReadModeNormalizedFloat);
  Sampler sampler = {.filters = sampling.filterMode == cudaFilterModeLinear,
                     .normalizes_values = sampling.readMode == cudaReadModeNormalizedFloat,
                     .has_normalized_coordinates = sampling.normalizedCoords != 0,
                     .border = std::bit_cast<std::array<uint32_t, kMaxChannels>>(sampling.borderColor)};
  const bool is_float = format.kind == ChannelKind::Float;
  const bool can_normalize = !is_float && format.channel_bytes < 4;
  require(!sampler.filters || is_float || (can_normalize && sampler.normalizes_values),
          cudaErrorInvalidFilterSetting);
  require(!sampler.normalizes_values || can_normalize, cudaErrorInvalidNormSetting);
  for (size_t axis = 0; axis < sampler.modes.size(); ++axis) {
    require(static_cast<unsigned>(sampling.addressMode[axis]) <= cudaAddressModeBorder);
    sampler.modes[axis] = static_cast<AddressMode>(sampling.addressMode[axis]);
  }
  return sampler;
}

ObjectDescription describe_object(const cudaResourceDesc& resource, const cudaTextureDesc& sampling = {}) {
  ObjectDescription description{.sampling = sampling};
  copy_resource(description.resource, resource);
  return description;
}

ObjectDescription description_of(Context& context, MemoryKind kind, uint64_t handle) {
  return std::any_cast<ObjectDescription>(find_handle(context, kind, handle).origin.texture->description);
}

}  // namespace

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return device_call(__func__, [&](Context& context) {
    require_textures(context);
    if (view != nullptr) throw Refusal("warpfuzz does not implement cudaResourceViewDesc");
    require(object != nullptr);
    const Image image = image_of_resource(context, required(resource));
    require(sampling != nullptr, cudaErrorInvalidResourceHandle);
    *object =
        create_object(context, MemoryKind::TextureObject,
                      {image, sampler_for(*sampling, image.format), describe_object(*resource, *sampling)});
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* resource) {
  return device_call(__func__, [&](Context& context) {
    require_textures(context);
    require(object != nullptr && required(resource).resType == cudaResourceTypeArray);
    *object = create_object(
        context, MemoryKind::SurfaceObject,
        {.image = image_of_resource(context, *resource), .description = describe_object(*resource)});
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
  return cleanup_call(__func__,
                      [&](Context& context) { destroy_handle(context, MemoryKind::TextureObject, object); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) {
  return cleanup_call(__func__,
                      [&](Context& context) { destroy_handle(context, MemoryKind::SurfaceObject, object); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t object) {
  return device_call(__func__, [&](Context& context) {
    copy_resource(required(resource), description_of(context, MemoryKind::TextureObject, object).resource);
  });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t object) {
  return device_call(__func__, [&](Context& context) {
    copy_resource(required(resource), description_of(context, MemoryKind::SurfaceObject, object).resource);
  });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t object) {
  return device_call(__func__, [&](Context& context) {
    required(sampling) = description_of(context, MemoryKind::TextureObject, object).sampling;
  });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* texels, const cudaChannelFormatDesc* channels,
                                                 int device) {
  return device_call(__func__, [&](Context& context) {
    context.require_device(device);
    required(texels) = max_linear_texels(texel_format(required(channels)));
  });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
