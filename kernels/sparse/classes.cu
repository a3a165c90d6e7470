#include "sparse/host.hpp"
#include "sparse/plan.cuh"

namespace sparse {

constexpr int kNoClass = -1;

/// The smallest class that the row fits, or else the largest.
__device__ inline int choose_class(const Row& row, const ClassBudgets& budgets, Census* census) {
  // The analysis has the exact length of a row that is copied.
  const bool is_counted = budgets.of[0].value_bytes == 0 && row.entries == 1;
  if (row.length == 0 || is_counted) return kNoClass;
  int size_class = kSizeClasses;
  Plan plan;
#pragma unroll 1
  do plan = plan_row(row, budgets.of[--size_class]);
  while (!plan.fits && size_class > 0);
  if (plan.spill_bytes != 0) {
    atomicMax(&census->largest_spill, plan.spill_bytes);
    atomicAdd(&census->total_spill, plan.spill_bytes);
  }
  return size_class;
}

/// A thread for each row. A block reserves its part of each list at once.
__global__ void classify_rows_kernel(Factors factors, ClassBudgets budgets, uint32_t* lists, Census* census) {
  __shared__ uint32_t counts[kSizeClasses];
  __shared__ uint32_t starts[kSizeClasses];
  fill(counts, kSizeClasses, 0U);
  __syncthreads();

  const uint32_t row = thread_in_grid();
  const bool in_range = row < factors.a.rows;
  const int size_class = in_range ? choose_class(Row(factors, row), budgets, census) : kNoClass;
  const uint32_t rank = size_class != kNoClass ? atomicAdd(&counts[size_class], 1) : 0;
  const uint64_t entries = sum_lanes<uint64_t>(in_range ? factors.lengths[row] : 0);
  if (threadIdx.x % kWarpSize == 0) atomicAdd(&census->entries, entries);
  __syncthreads();

  if (threadIdx.x < kSizeClasses)
    starts[threadIdx.x] = atomicAdd(&census->rows[threadIdx.x], counts[threadIdx.x]);
  __syncthreads();
  if (size_class != kNoClass) lists[size_t{factors.a.rows} * size_class + starts[size_class] + rank] = row;
}

cudaError_t classify_rows(const Factors& factors, const ClassBudgets& budgets, uint32_t* lists,
                          Census* census) {
  classify_rows_kernel<<<blocks_for(factors.a.rows), kBlockSize>>>(factors, budgets, lists, census);
  return cudaGetLastError();
}

}  // namespace sparse
