#pragma once

#include "sparse/passes.hpp"

// A planted variant is built in a namespace of its own.
#ifndef SPARSE_NAMESPACE
#define SPARSE_NAMESPACE sparse
#endif

/// Blocks are one-dimensional, and made of whole warps.
namespace SPARSE_NAMESPACE {

constexpr unsigned kAllLanes = 0xffffffffU;

__device__ inline uint64_t thread_in_grid() { return uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

/// Combines over each run of `lanes` adjacent lanes, a power of two. The whole warp calls it.
template <class T, class Combine>
__device__ T reduce_lanes(T value, uint32_t lanes, Combine combine) {
#pragma unroll
  for (uint32_t distance = kWarpSize / 2; distance > 0; distance /= 2) {
    if (distance < lanes) value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

template <class T>
__device__ T sum_lanes(T value, uint32_t lanes = kWarpSize) {
  return reduce_lanes(value, lanes, [](T x, T y) { return x + y; });
}

__device__ inline uint32_t sum_through_lane(uint32_t value) {
#pragma unroll
  for (uint32_t distance = 1; distance < kWarpSize; distance *= 2) {
    const uint32_t earlier = __shfl_up_sync(kAllLanes, value, distance);
    if (threadIdx.x % kWarpSize >= distance) value += earlier;
  }
  return value;
}

struct Prefix {
  uint32_t before;  ///< The sum over the threads before this one.
  uint32_t total;
};

/// The whole block calls it. It ends with a barrier, so it can be called again at once.
__device__ inline Prefix scan_block(uint32_t value) {
  __shared__ uint32_t warp_totals[kMaxWarps];
  const uint32_t lane = threadIdx.x % kWarpSize;
  const uint32_t warp = threadIdx.x / kWarpSize;
  const uint32_t through_lane = sum_through_lane(value);
  if (lane == kWarpSize - 1) warp_totals[warp] = through_lane;
  __syncthreads();
  const uint32_t warp_total = lane < blockDim.x / kWarpSize ? warp_totals[lane] : 0;
  const uint32_t through_warp = sum_through_lane(warp_total);
  __syncthreads();
  return {__shfl_sync(kAllLanes, through_warp - warp_total, warp) + through_lane - value,
          __shfl_sync(kAllLanes, through_warp, kWarpSize - 1)};
}

/// The block's threads share the work. No barrier follows.
template <class T>
__device__ void fill(T* data, uint32_t count, T value) {
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < count; i += blockDim.x) data[i] = value;
}

/// Orders each element i whose bit `half` is clear with element `i ^ flip`.
template <class T>
__device__ void order_pairs(uint32_t* keys, T* values, uint32_t count, uint32_t half, uint32_t flip) {
#pragma unroll 1
  for (uint32_t pair = threadIdx.x;; pair += blockDim.x) {
    const uint32_t low = pair + (pair & ~(half - 1));
    if (low >= count) break;
    const uint32_t high = low ^ flip;
    if (high >= count || keys[low] <= keys[high]) continue;
    const uint32_t key = keys[low];
    const T value = values[low];
    keys[low] = keys[high];
    values[low] = values[high];
    keys[high] = key;
    values[high] = value;
  }
  __syncthreads();
}

/// A bitonic sort by the whole block, with a barrier after each step. Every comparison moves the lesser key
/// down, so absent elements act as the greatest and `count` need not be a power of two.
template <class T>
__device__ void sort_by_key(uint32_t* keys, T* values, uint32_t count) {
  for (uint64_t run = 1; run < count; run *= 2) {
    for (uint32_t half = run; half > 0; half /= 2) {
      order_pairs(keys, values, count, half, half == run ? 2 * half - 1 : half);
    }
  }
}

}  // namespace SPARSE_NAMESPACE
