#include "sparse/collectives.cuh"
#include "sparse/host.hpp"
#include "sparse/sparse.hpp"

namespace SPARSE_NAMESPACE {

/// Where the mean row has more entries than this, a warp for each row would leave the card idle.
constexpr uint32_t kLongRow = 5000;

template <class T>
__global__ void spmv_kernel(Matrix<T> a, const T* x, T* y, uint32_t lanes) {
  const uint32_t row = thread_in_grid() / lanes;
  const uint32_t lane = threadIdx.x % lanes;
  const bool in_range = row < a.pattern.rows;
  T sum = 0;
  if (in_range) {
    const uint32_t end = a.pattern.offsets[row + 1];
    for (uint32_t i = a.pattern.offsets[row] + lane; i < end; i += lanes)
      sum += a.values[i] * x[a.pattern.columns[i]];
  }
  sum = sum_lanes(sum, lanes);
  if (in_range && lane == 0) y[row] = sum;
}

/// A block takes each row.
template <class T>
__global__ void spmv_long_rows_kernel(Matrix<T> a, const T* x, T* y) {
  constexpr uint32_t kWarps = kBlockSize / kWarpSize;
  __shared__ T warp_sums[kWarps];
  T sum = 0;
  const uint32_t end = a.pattern.offsets[blockIdx.x + 1];
  for (uint32_t i = a.pattern.offsets[blockIdx.x] + threadIdx.x; i < end; i += kBlockSize)
    sum += a.values[i] * x[a.pattern.columns[i]];
  sum = sum_lanes(sum);
  if (threadIdx.x % kWarpSize == 0) warp_sums[threadIdx.x / kWarpSize] = sum;
#ifndef PLANT_EARLY_TOTAL
  __syncthreads();
#endif
  if (threadIdx.x != 0) return;
  for (uint32_t warp = 1; warp < kWarps; ++warp) sum += warp_sums[warp];
  y[blockIdx.x] = sum;
}

inline uint32_t lanes_for_mean_row(const Pattern& pattern) {
  uint32_t lanes = 1;
  while (lanes < kWarpSize && lanes < pattern.entries / pattern.rows) lanes *= 2;
  return lanes;
}

template <class T>
cudaError_t spmv(Matrix<T> a, const T* x, T* y, uint32_t lanes) {
  if (!is_valid(a.pattern) || lanes > kWarpSize || (lanes & (lanes - 1)) != 0) return cudaErrorInvalidValue;
  if (a.pattern.rows == 0) return cudaSuccess;
  if (lanes == 0 && a.pattern.entries / a.pattern.rows > kLongRow) {
    spmv_long_rows_kernel<<<a.pattern.rows, kBlockSize>>>(a, x, y);
    return cudaGetLastError();
  }
  if (lanes == 0) lanes = lanes_for_mean_row(a.pattern);
  spmv_kernel<<<blocks_for(uint64_t{a.pattern.rows} * lanes), kBlockSize>>>(a, x, y, lanes);
  return cudaGetLastError();
}

template cudaError_t spmv(Matrix<float>, const float*, float*, uint32_t);
template cudaError_t spmv(Matrix<double>, const double*, double*, uint32_t);

}  // namespace SPARSE_NAMESPACE
