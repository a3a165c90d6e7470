#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

namespace textures {

/// Each is one of CUDA's functions. `Gather` takes its channel from the layer, and `Level` its level from z.
enum class Lookup : uint8_t {
  Fetch,
  Plain1D,
  Plain2D,
  Plain3D,
  Layered1D,
  Layered2D,
  Cubemap,
  LayeredCubemap,
  Gather,
  Level,
  TextureSize,
  SurfaceSize,
  Gradient
};

struct Query {
  unsigned long long object = 0;
  float x = 0;
  float y = 0;
  float z = 0;
  int layer = 0;  ///< It is the index of a fetch.
};

/// A thread answers each query.
void look_up(Lookup lookup, const Query* queries, uint4* results, int count, cudaStream_t stream = nullptr);

struct SurfaceUse {
  cudaSurfaceObject_t surface = 0;
  Lookup shape = Lookup::Plain2D;
  int bytes = 4;
  cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap;
};

/// A thread reads at each place. Its z is the slice, layer or face.
void read_surface(SurfaceUse use, const int3* places, uint4* values, int count);
/// The threads share the places out, so one thread writes them in order.
void write_surface(SurfaceUse use, const int3* places, const uint4* values, int count, int threads = 1,
                   cudaStream_t stream = nullptr);

/// One thread stores `data[written]`, and then fetches texel 0 into `data[2]`.
void store_then_fetch(int* data, int written, cudaTextureObject_t texture);
/// One thread writes a surface at a byte of row 0, and then reads byte 0.
void write_then_read(cudaSurfaceObject_t surface, int written, int* out);
/// Samples at (x, 0.5), and stores one channel as it is, or a flag if that is positive.
void use_sample(cudaTextureObject_t texture, const float* x, int channel, bool branches, float* out);

}  // namespace textures
