#pragma once

#include <vector>

#include "textures/kernels.hpp"

/// Short ways to make and use textures, with either NVIDIA's runtime or warpfuzz's.
namespace textures {

using Bytes = std::vector<uint8_t>;

inline constexpr cudaChannelFormatDesc kFloat = {32, 0, 0, 0, cudaChannelFormatKindFloat};
inline constexpr cudaChannelFormatDesc kInt = {32, 0, 0, 0, cudaChannelFormatKindSigned};

size_t bytes_of(cudaChannelFormatDesc format, cudaExtent extent = {1, 1, 1});

/// Nothing is written if there are no `texels`.
cudaArray_t make_array(cudaChannelFormatDesc format, cudaExtent extent, const Bytes& texels = {},
                       unsigned flags = cudaArraySurfaceLoadStore);
Bytes contents_of(cudaArray_t array);

cudaResourceDesc resource_of(cudaArray_t array);
cudaResourceDesc linear(void* memory, cudaChannelFormatDesc format, size_t bytes);
cudaResourceDesc pitched(void* memory, cudaChannelFormatDesc format, size_t width, size_t height,
                         size_t pitch);
/// These give zero if the call fails.
cudaTextureObject_t make_texture(const cudaResourceDesc& resource, const cudaTextureDesc& sampling = {});
cudaSurfaceObject_t make_surface(cudaArray_t array);

/// The copy is complete when it returns.
void* upload_bytes(const void* data, size_t size);
template <class T>
T* upload(const std::vector<T>& values) {
  return static_cast<T*>(upload_bytes(values.data(), values.size() * sizeof(T)));
}
/// Downloads device memory, and frees it.
Bytes take(void* memory, size_t size);

// These give 16 bytes for each query or place.
Bytes answers(Lookup lookup, const std::vector<Query>& queries);
Bytes read_at(SurfaceUse use, const std::vector<int3>& places);

}  // namespace textures
