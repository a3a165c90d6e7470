#pragma once

#include "cuda/runtime_api/api.hpp"
#include "device/memory/textures.hpp"

/// What the functions for arrays, their copies, textures and surfaces share.
namespace warpfuzz::runtime_api {

/// Fails for a format that CUDA rejects, and refuses one that warpfuzz lacks.
TexelFormat texel_format(const cudaChannelFormatDesc& channels);
uint64_t device_limit(Context& context, cudaDeviceAttr attribute);

inline const Allocation& find_array(Context& context, cudaArray_const_t array) {
  return find_handle(context, MemoryKind::Array, address_of(array));
}

/// For a copy with an array on at least one side.
Copy make_array_copy(Context& context, const cudaMemcpy3DParms& parameters);

}  // namespace warpfuzz::runtime_api
