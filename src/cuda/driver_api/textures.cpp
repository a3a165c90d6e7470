// CUDA arrays, texture objects and surface objects.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cuda/driver_api/driver_call.hpp"

namespace warpfuzz::driver_api {
namespace {

struct Format {
  CUarray_format name;
  cudaChannelFormatKind kind;
  int bits;
};

constexpr auto kFormats = std::to_array<Format>({
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
});

/// The runtime has the same numbers for these.
constexpr unsigned kArrayFlags =
    CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP | CUDA_ARRAY3D_TEXTURE_GATHER;
/// The last is about mipmaps, and means nothing to an image that has none.
constexpr unsigned kSamplingFlags =
    CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION;

cudaError_t refuse_value(std::string_view what, unsigned value) {
  return refuse_call(fmt::format("{} with the {} {:#x}", calling_thread().driver_call.function, what, value));
}

cudaError_t translate_format(CUarray_format name, unsigned count, cudaChannelFormatDesc& channels) {
  if (name == 0 || count > 4) return invalid_value();
  const auto* format = std::ranges::find(kFormats, name, &Format::name);
  if (format == kFormats.end()) return refuse_value("CUarray_format", name);
  const auto bits = [&](unsigned channel) { return channel < count ? format->bits : 0; };
  channels = {bits(0), bits(1), bits(2), bits(3), format->kind};
  return cudaSuccess;
}

cudaError_t create_array(cudaArray_t* array, const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  if ((shape.Flags & ~kArrayFlags) != 0) return refuse_value("flags", shape.Flags & ~kArrayFlags);
  cudaChannelFormatDesc channels = {};
  if (const cudaError_t error = translate_format(shape.Format, shape.NumChannels, channels)) return error;
  return cudaMalloc3DArray(array, &channels, {shape.Width, shape.Height, shape.Depth}, shape.Flags);
}

cudaError_t describe_array(cudaArray_t array, CUDA_ARRAY3D_DESCRIPTOR& shape) {
  cudaChannelFormatDesc channels = {};
  cudaExtent extent = {};
  unsigned flags = 0;
  if (const cudaError_t error = cudaArrayGetInfo(&channels, &extent, &flags, array)) return error;
  const auto* format = std::ranges::find_if(
      kFormats, [&](const Format& each) { return each.kind == channels.f && each.bits == channels.x; });
  const auto count = static_cast<unsigned>((channels.x + channels.y + channels.z + channels.w) / channels.x);
  shape = {extent.width, extent.height, extent.depth, format->name, count, flags};
  return cudaSuccess;
}

/// It also gives the format of the texels, whatever memory they lie in.
cudaError_t translate_resource(const CUDA_RESOURCE_DESC* from, cudaResourceDesc& to,
                               cudaChannelFormatDesc& channels) {
  if (from == nullptr || from->flags != 0) return invalid_value();
  to.resType = static_cast<cudaResourceType>(from->resType);
  cudaError_t error = cudaSuccess;
  if (from->resType == CU_RESOURCE_TYPE_ARRAY) {
    to.res.array.array = reinterpret_cast<cudaArray_t>(from->res.array.hArray);
    error = cudaGetChannelDesc(&channels, to.res.array.array);
  } else if (from->resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& [address, format, count, bytes] = from->res.linear;
    error = translate_format(format, count, channels);
    to.res.linear = {pointer_to(address), channels, bytes};
  } else if (from->resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& [address, format, count, width, height, pitch] = from->res.pitch2D;
    error = translate_format(format, count, channels);
    to.res.pitch2D = {pointer_to(address), channels, width, height, pitch};
  }
  return error;
}

/// Unlike the runtime, the driver reads small integers as floats unless it is told not to.
cudaError_t translate_sampling(const CUDA_TEXTURE_DESC& from, const cudaChannelFormatDesc& channels,
                               cudaTextureDesc& to) {
  if ((from.flags & ~kSamplingFlags) != 0) return refuse_value("flags", from.flags & ~kSamplingFlags);
  const bool is_integer = channels.f != cudaChannelFormatKindFloat;
  const bool promotes = is_integer && channels.x < 32 && (from.flags & CU_TRSF_READ_AS_INTEGER) == 0;
  // The runtime rejects this, but the driver's manual does not say what it does.
  if (is_integer && !promotes && from.filterMode == CU_TR_FILTER_MODE_LINEAR)
    return refuse_call("cuTexObjectCreate with linear filtering of integers");
  std::memcpy(to.addressMode, from.addressMode, sizeof to.addressMode);
  std::memcpy(to.borderColor, from.borderColor, sizeof to.borderColor);
  to.filterMode = static_cast<cudaTextureFilterMode>(from.filterMode);
  to.readMode = promotes ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  to.normalizedCoords = (from.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0 ? 1 : 0;
  to.maxAnisotropy = from.maxAnisotropy;
  return cudaSuccess;
}

}  // namespace

WARPFUZZ_DRIVER(cuArrayCreate_v2, cudaArray_t* array, const CUDA_ARRAY_DESCRIPTOR* shape) {
  return by_runtime(__func__, Needs::Context, [&] {
    if (shape == nullptr) return invalid_value();
    return create_array(array, {shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0});
  });
}

WARPFUZZ_DRIVER(cuArray3DCreate_v2, cudaArray_t* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return by_runtime(__func__, Needs::Context,
                    [&] { return shape == nullptr ? invalid_value() : create_array(array, *shape); });
}

WARPFUZZ_DRIVER(cuArrayGetDescriptor_v2, CUDA_ARRAY_DESCRIPTOR* shape, cudaArray_t array) {
  return by_runtime(__func__, Needs::NoContext, [&] {
    CUDA_ARRAY3D_DESCRIPTOR whole = {.Format = CU_AD_FORMAT_FLOAT};
    if (const cudaError_t error = describe_array(array, whole)) return error;
    if (shape == nullptr || whole.Depth != 0) return invalid_value();
    *shape = {whole.Width, whole.Height, whole.Format, whole.NumChannels};
    return cudaSuccess;
  });
}

WARPFUZZ_DRIVER(cuArray3DGetDescriptor_v2, CUDA_ARRAY3D_DESCRIPTOR* shape, cudaArray_t array) {
  return by_runtime(__func__, Needs::NoContext,
                    [&] { return shape == nullptr ? invalid_value() : describe_array(array, *shape); });
}

WARPFUZZ_DRIVER(cuTexObjectCreate, cudaTextureObject_t* object, const CUDA_RESOURCE_DESC* resource,
                const CUDA_TEXTURE_DESC* sampling, const cudaResourceViewDesc* view) {
  return by_runtime(__func__, Needs::Context, [&] {
    cudaResourceDesc memory = {};
    cudaChannelFormatDesc channels = {};
    cudaTextureDesc sampler = {};
    if (sampling == nullptr) return invalid_value();
    if (const cudaError_t error = translate_resource(resource, memory, channels)) return error;
    if (const cudaError_t error = translate_sampling(*sampling, channels, sampler)) return error;
    return cudaCreateTextureObject(object, &memory, &sampler, view);
  });
}

WARPFUZZ_DRIVER(cuSurfObjectCreate, cudaSurfaceObject_t* object, const CUDA_RESOURCE_DESC* resource) {
  return by_runtime(__func__, Needs::Context, [&] {
    cudaResourceDesc memory = {};
    cudaChannelFormatDesc channels = {};
    const cudaError_t error = translate_resource(resource, memory, channels);
    return error != cudaSuccess ? error : cudaCreateSurfaceObject(object, &memory);
  });
}

WARPFUZZ_SAME_AS(cuArrayDestroy, cudaFreeArray, 1, NoContext)
WARPFUZZ_SAME_AS(cuTexObjectDestroy, cudaDestroyTextureObject, 1, NoContext)
WARPFUZZ_SAME_AS(cuSurfObjectDestroy, cudaDestroySurfaceObject, 1, NoContext)

}  // namespace warpfuzz::driver_api
