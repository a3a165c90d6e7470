#include "textures/kernels.hpp"

namespace textures {
namespace {

__device__ uint4 bits_of(float4 value) {
  return {__float_as_uint(value.x), __float_as_uint(value.y), __float_as_uint(value.z),
          __float_as_uint(value.w)};
}

__device__ uint4 size_of(unsigned long long object, bool is_surface) {
  uint4 size = {};
  if (is_surface) {
    asm volatile("suq.width.b32 %0, [%3]; suq.height.b32 %1, [%3]; suq.depth.b32 %2, [%3];"
                 : "=r"(size.x), "=r"(size.y), "=r"(size.z)
                 : "l"(object));
  } else {
    asm volatile("txq.width.b32 %0, [%3]; txq.height.b32 %1, [%3]; txq.depth.b32 %2, [%3];"
                 : "=r"(size.x), "=r"(size.y), "=r"(size.z)
                 : "l"(object));
  }
  return size;
}

__device__ uint4 answer(Lookup lookup, Query q) {
  switch (lookup) {
    case Lookup::Fetch: return tex1Dfetch<uint4>(q.object, q.layer);
    case Lookup::Plain1D: return bits_of(tex1D<float4>(q.object, q.x));
    case Lookup::Plain2D: return bits_of(tex2D<float4>(q.object, q.x, q.y));
    case Lookup::Plain3D: return bits_of(tex3D<float4>(q.object, q.x, q.y, q.z));
    case Lookup::Layered1D: return bits_of(tex1DLayered<float4>(q.object, q.x, q.layer));
    case Lookup::Layered2D: return bits_of(tex2DLayered<float4>(q.object, q.x, q.y, q.layer));
    case Lookup::Cubemap: return bits_of(texCubemap<float4>(q.object, q.x, q.y, q.z));
    case Lookup::LayeredCubemap: return bits_of(texCubemapLayered<float4>(q.object, q.x, q.y, q.z, q.layer));
    case Lookup::Gather: return tex2Dgather<uint4>(q.object, q.x, q.y, q.layer & 3);
    case Lookup::Level: return tex2DLod<uint4>(q.object, q.x, q.y, q.z);
    case Lookup::Gradient: return tex2DGrad<uint4>(q.object, q.x, q.y, {q.z, 0}, {0, q.z});
    default: return size_of(q.object, lookup == Lookup::SurfaceSize);
  }
}

__global__ void answer_all(Lookup lookup, const Query* queries, uint4* results) {
  results[threadIdx.x] = answer(lookup, queries[threadIdx.x]);
}

template <class T, cudaSurfaceBoundaryMode Mode>
__device__ void move_texel(SurfaceUse use, int3 at, T& value, bool writes) {
  const cudaSurfaceObject_t s = use.surface;
  switch (use.shape) {
    case Lookup::Plain1D:
      return writes ? surf1Dwrite(value, s, at.x, Mode) : surf1Dread(&value, s, at.x, Mode);
    case Lookup::Plain2D:
      return writes ? surf2Dwrite(value, s, at.x, at.y, Mode) : surf2Dread(&value, s, at.x, at.y, Mode);
    case Lookup::Plain3D:
      return writes ? surf3Dwrite(value, s, at.x, at.y, at.z, Mode)
                    : surf3Dread(&value, s, at.x, at.y, at.z, Mode);
    case Lookup::Layered1D:
      return writes ? surf1DLayeredwrite(value, s, at.x, at.z, Mode)
                    : surf1DLayeredread(&value, s, at.x, at.z, Mode);
    case Lookup::Layered2D:
      return writes ? surf2DLayeredwrite(value, s, at.x, at.y, at.z, Mode)
                    : surf2DLayeredread(&value, s, at.x, at.y, at.z, Mode);
    default:
      return writes ? surfCubemapwrite(value, s, at.x, at.y, at.z, Mode)
                    : surfCubemapread(&value, s, at.x, at.y, at.z, Mode);
  }
}

template <class T>
__global__ void move_all(SurfaceUse use, const int3* places, uint4* values, int count, bool writes) {
#pragma unroll 1
  for (int i = threadIdx.x; i < count; i += blockDim.x) {
    T& value = *reinterpret_cast<T*>(values + i);
    if (use.mode == cudaBoundaryModeTrap) move_texel<T, cudaBoundaryModeTrap>(use, places[i], value, writes);
    if (use.mode == cudaBoundaryModeClamp)
      move_texel<T, cudaBoundaryModeClamp>(use, places[i], value, writes);
    if (use.mode == cudaBoundaryModeZero) move_texel<T, cudaBoundaryModeZero>(use, places[i], value, writes);
  }
}

auto mover_for(int bytes) {
  return bytes == 1   ? move_all<signed char>
         : bytes == 4 ? move_all<ushort2>
         : bytes == 8 ? move_all<unsigned long long>
                      : move_all<uint4>;
}

__global__ void store_and_fetch(int* data, int written, cudaTextureObject_t texture) {
  data[written] = 7;
  __syncthreads();
  data[2] = tex1Dfetch<int>(texture, 0);
}

__global__ void write_and_read(cudaSurfaceObject_t surface, int written, int* out) {
  surf2Dwrite(7, surface, written, 0);
  *out = surf2Dread<int>(surface, 0, 0);
}

__global__ void sample_and_use(cudaTextureObject_t texture, const float* x, int channel, bool branches,
                               float* out) {
  const float2 texel = tex2D<float2>(texture, *x, 0.5F);
  const float value = channel == 0 ? texel.x : texel.y;
  if (!branches) {
    *out = value;
  } else if (value > 0) {
    atomicAdd(out, 1);
  }
}

}  // namespace

void look_up(Lookup lookup, const Query* queries, uint4* results, int count, cudaStream_t stream) {
  answer_all<<<1, count, 0, stream>>>(lookup, queries, results);
}

void read_surface(SurfaceUse use, const int3* places, uint4* values, int count) {
  mover_for(use.bytes)<<<1, count>>>(use, places, values, count, false);
}

void write_surface(SurfaceUse use, const int3* places, const uint4* values, int count, int threads,
                   cudaStream_t stream) {
  mover_for(use.bytes)<<<1, threads, 0, stream>>>(use, places, const_cast<uint4*>(values), count, true);
}

void store_then_fetch(int* data, int written, cudaTextureObject_t texture) {
  store_and_fetch<<<1, 1>>>(data, written, texture);
}

void write_then_read(cudaSurfaceObject_t surface, int written, int* out) {
  write_and_read<<<1, 1>>>(surface, written, out);
}

void use_sample(cudaTextureObject_t texture, const float* x, int channel, bool branches, float* out) {
  sample_and_use<<<1, 1>>>(texture, x, channel, branches, out);
}

}  // namespace textures
