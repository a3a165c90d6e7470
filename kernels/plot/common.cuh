#pragma once

#include "plot/plot.hpp"

// A planted variant is built in a namespace of its own.
#ifndef PLOT_NAMESPACE
#define PLOT_NAMESPACE plot
#endif

namespace PLOT_NAMESPACE {

constexpr uint32_t kWarpSize = 32;
constexpr uint32_t kAllLanes = 0xffffffffU;
constexpr uint32_t kBlockSize = 256;

__host__ __device__ constexpr uint32_t divide_up(uint32_t value, uint32_t divisor) {
  return value / divisor + (value % divisor != 0);
}

/// Launches whole warps in the compute stream, with a thread for each of `items`, which may be none.
template <class... Parameters, class... Arguments>
void launch(const Pipeline& pipeline, uint32_t items, void (*kernel)(Parameters...), Arguments... arguments) {
  if (items == 0) return;
  const uint32_t threads = items < kBlockSize ? divide_up(items, kWarpSize) * kWarpSize : kBlockSize;
  kernel<<<divide_up(items, threads), threads, 0, pipeline.compute()>>>(arguments...);
}

__device__ inline uint32_t item_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// Left for a positive distance and right for a negative one, however far.
__device__ inline uint64_t shifted(uint64_t value, int distance) {
  if (distance <= -64 || distance >= 64) return 0;
  return distance >= 0 ? value << distance : value >> -distance;
}

/// No bits for a count below 1, and all from 64 on.
__device__ inline uint64_t low_bits(uint64_t value, int count) {
  return value & shifted(UINT64_MAX, min(count - 64, 0));
}

__device__ inline uint32_t swap_bytes(uint32_t word) { return __byte_perm(word, 0, 0x0123); }

__device__ inline bool is_marked(const uint32_t* marks, uint32_t index) {
  return marks == nullptr || (marks[index / kWarpSize] >> index % kWarpSize & 1) != 0;
}

/// The product of two 32-bit numbers fits, so it need not be halved first.
__host__ __device__ inline uint64_t line_point(uint32_t a, uint32_t b) {
  const uint64_t greater = a > b ? a : b;
  return greater * (greater - 1) / 2 + (a > b ? b : a);
}

inline uint64_t max_y(int k) { return (uint64_t{1} << (k + kExtraBits)) - 1; }

/// Puts each thread's record, if it has one, in the slice of its key. Every thread of the block calls it,
/// once.
template <class Record>
__device__ void scatter_block(const Slices& out, bool has_record, uint64_t key, const Record& record) {
  // First the block's count for each bucket, then where its range in that slice starts.
  __shared__ uint32_t tally[kMaxBuckets];
  for (uint32_t b = threadIdx.x; b < out.buckets; b += blockDim.x) tally[b] = 0;
  __syncthreads();

  const auto bucket = static_cast<uint32_t>(min(key / out.span, uint64_t{out.buckets - 1}));
  const uint32_t rank = has_record ? atomicAdd(&tally[bucket], 1) : 0;
  __syncthreads();

  for (uint32_t b = threadIdx.x; b < out.buckets; b += blockDim.x) {
    if (tally[b] != 0) tally[b] = atomicAdd(&out.sizes[b], tally[b]);
  }
  __syncthreads();

  const uint32_t place = tally[bucket] + rank;
  if (has_record && place < out.capacity) {
    static_cast<Record*>(out.records)[size_t{bucket} * out.capacity + place] = record;
  }
}

}  // namespace PLOT_NAMESPACE
