#pragma once

#include "dense/common.cuh"

namespace DENSE_NAMESPACE {

/// One thread's share of a line: load(first), load(first + step), ... below `end`. The indices are unsigned
/// so that stepping past an `end` near 2^31 is harmless.
template <class Op, class Load>
__device__ typename Op::Value reduce_strided(Op op, unsigned first, unsigned end, unsigned step, Load load) {
  auto total = op.identity();
  unsigned i = first;
#pragma unroll 1
  for (; i + (kLoadsInFlight - 1) * step < end; i += kLoadsInFlight * step) {
    typename Op::Value batch[kLoadsInFlight];
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) batch[k] = load(i + k * step);
#pragma unroll
    for (int k = 0; k < kLoadsInFlight; ++k) total = op.combine(total, op.transform(batch[k]));
  }
#pragma unroll 1
  for (; i < end; i += step) total = op.combine(total, op.transform(load(i)));
  return total;
}

template <class T>
__device__ T exchange_lanes(T value, int distance) {
  return __shfl_xor_sync(kAllLanes, value, distance);
}

/// Combines over each run of `lanes` adjacent lanes, a power of two. The whole warp calls it.
template <class Op, class Value>
__device__ Value reduce_lanes(Op op, Value value, int lanes) {
#pragma unroll
  for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
    if (distance < lanes) value = op.combine(value, exchange_lanes(value, distance));
  }
  return value;
}

/// Combines over a 1-D block of whole warps, and gives every thread the result. The scratch space belongs to
/// `Op`, so two calls with one operator need a barrier between them.
template <class Op, class Value>
__device__ Value reduce_block(Op op, Value value) {
  __shared__ Value warp_totals[kMaxBlockSize / kWarpSize];
  value = reduce_lanes(op, value, kWarpSize);
  if (blockDim.x == kWarpSize) return value;

  if (threadIdx.x % kWarpSize == 0) warp_totals[threadIdx.x / kWarpSize] = value;
  __syncthreads();
  value = warp_totals[0];
#pragma unroll 1
  for (unsigned warp = 1; warp < blockDim.x / kWarpSize; ++warp) value = op.combine(value, warp_totals[warp]);
  return value;
}

/// Combines the rows of column `col` that fall to this block, whose shape is kWarpSize x height. Only the
/// threads with y = 0 get the result. It needs one T of dynamic shared memory for each thread.
template <class Op, class T>
__device__ T reduce_column_tile(Op op, Matrix<const T> in, int col) {
  extern __shared__ double tile_storage[];
  T* const tile = reinterpret_cast<T*>(tile_storage);

  const unsigned first_row = blockIdx.y * blockDim.y + threadIdx.y;
  T total = reduce_strided(op, first_row, col < in.cols ? in.rows : 0, gridDim.y * blockDim.y,
                           [&](int row) { return element(in, row, col); });
  tile[threadIdx.y * kWarpSize + threadIdx.x] = total;
  __syncthreads();
  if (threadIdx.y == 0) {
#pragma unroll 1
    for (unsigned y = 1; y < blockDim.y; ++y) total = op.combine(total, tile[y * kWarpSize + threadIdx.x]);
  }
  return total;
}

inline dim3 column_tile_for(int rows) {
  return dim3(kWarpSize, workers_for(rows, kRowsPerThread, kMaxTileHeight));
}

}  // namespace DENSE_NAMESPACE
