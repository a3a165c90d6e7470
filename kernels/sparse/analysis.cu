#include "sparse/collectives.cuh"
#include "sparse/host.hpp"

namespace SPARSE_NAMESPACE {

/// What some rows of B add up to.
struct Reach {
  uint64_t products = 0;
  uint32_t longest = 0;
  uint32_t first_column = UINT32_MAX;
  uint32_t last_column = 0;
};

__device__ inline void include_row(Reach& reach, const Pattern& b, uint32_t row) {
  const uint32_t begin = b.offsets[row];
  const uint32_t end = b.offsets[row + 1];
  reach.products += end - begin;
  reach.longest = max(reach.longest, end - begin);
#ifdef PLANT_EMPTY_ROW
  reach.first_column = min(reach.first_column, b.columns[begin]);
#else
  if (begin != end) reach.first_column = min(reach.first_column, b.columns[begin]);
#endif
  if (begin != end) reach.last_column = max(reach.last_column, b.columns[end - 1]);
}

__device__ inline Reach reach_of_warp(const Reach& own) {
  const auto lesser = [](uint32_t x, uint32_t y) { return min(x, y); };
  const auto greater = [](uint32_t x, uint32_t y) { return max(x, y); };
  return {sum_lanes(own.products), reduce_lanes(own.longest, kWarpSize, greater),
          reduce_lanes(own.first_column, kWarpSize, lesser),
          reduce_lanes(own.last_column, kWarpSize, greater)};
}

/// A warp for each row of A.
__global__ void analyse_rows_kernel(Factors factors) {
  const uint32_t row = thread_in_grid() / kWarpSize;
  if (row >= factors.a.rows) return;
  const uint32_t lane = threadIdx.x % kWarpSize;
  const uint32_t begin = factors.a.offsets[row];
  const uint32_t end = factors.a.offsets[row + 1];
  Reach reach;
#pragma unroll 1
  for (uint32_t i = begin + lane; i < end; i += kWarpSize)
    include_row(reach, factors.b, factors.a.columns[i]);
  if (end - begin > 1) reach = reach_of_warp(reach);
  if (lane != 0) return;

  const uint32_t products = reach.products < UINT32_MAX ? reach.products : UINT32_MAX;
  const uint32_t span = reach.last_column - reach.first_column + 1;
  factors.facts[row] = {products, reach.longest, reach.first_column, span};
  factors.lengths[row] = min(min(products, span), factors.b.entries);
}

cudaError_t analyse_rows(const Factors& factors) {
  analyse_rows_kernel<<<blocks_for(uint64_t{factors.a.rows} * kWarpSize), kBlockSize>>>(factors);
  return cudaGetLastError();
}

}  // namespace SPARSE_NAMESPACE
