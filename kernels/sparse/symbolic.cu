#include "sparse/hash.cuh"
#include "sparse/host.hpp"
#include "sparse/window.cuh"

namespace SPARSE_NAMESPACE {

/// A shared table that may spill counts as full when a column finds no slot in this many probes.
constexpr uint32_t kProbesBeforeSpill = 32;

/// The table in global memory whose address is in the shared variable `slot`. The first call claims it.
#ifdef PLANT_RESTRICT_SLOT
__device__ inline HashTable spill_table(uint32_t** __restrict__ slot, const Pool& pool, uint32_t slots) {
#else
__device__ inline HashTable spill_table(uint32_t** slot, const Pool& pool, uint32_t slots) {
#endif
  if (*slot == nullptr) {
    __syncthreads();
    if (threadIdx.x == 0) *slot = static_cast<uint32_t*>(claim_table(pool));
    __syncthreads();
    fill(*slot, slots, kFree);
    __syncthreads();
  }
  return {*slot, slots};
}

/// Empties `from` into `to`, which has room. Adds this thread's share of the new columns to `added`.
__device__ inline void flush(HashTable from, HashTable to, uint32_t& added) {
#pragma unroll 1
  for (uint32_t slot = threadIdx.x; slot < from.slots; slot += blockDim.x) {
    if (from.keys[slot] != kFree) to.insert(from.keys[slot], to.slots, added);
    from.keys[slot] = kFree;
  }
  __syncthreads();
}

/// This thread's share of the row's length. Whenever the shared table fills up, it moves to a global one.
__device__ inline uint32_t count_by_hash(const Factors& factors, const Row& row, const Plan& plan,
                                         const Batch& batch, uint32_t* shared) {
  __shared__ uint32_t* spilled_keys;
  const HashTable table = {shared, min(plan.capacity, batch.budget.shared_bytes / kWordBytes)};
  const uint32_t max_probes = plan.fits ? table.slots : min(table.slots, kProbesBeforeSpill);
  if (threadIdx.x == 0) spilled_keys = nullptr;
  fill(table.keys, table.slots, kFree);
  __syncthreads();

  ProductWalk walk(factors, row);
  uint32_t added_to_shared = 0;
  uint32_t added_to_global = 0;
  for (bool has_spilled = false;; has_spilled = true) {
    while (walk.active() && table.insert(walk.column(), max_probes, added_to_shared) != HashTable::kNoSlot) {
      walk.advance();
    }
    const bool is_full = __syncthreads_or(walk.active());
    if (!is_full && !has_spilled) return added_to_shared;
    flush(table, spill_table(&spilled_keys, batch.pool, plan.capacity), added_to_global);
    if (!is_full) break;
  }
  return_table(batch.pool, spilled_keys);
  return added_to_global;
}

/// This thread's share of the row's length.
__device__ inline uint32_t count_by_window(const Factors& factors, const Row& row, const Plan& plan,
                                           const Pool& pool, uint32_t* shared) {
  Window window(factors, row, plan, pool, shared);
  uint32_t count = 0;
  do {
    window.mark([](uint32_t, uint32_t, uint32_t) {});
#pragma unroll 1
    for (uint32_t word = threadIdx.x; word < window.words(); word += blockDim.x) {
      count += __popc(window.take_word(word));
    }
  } while (window.slide());
  window.close(plan, pool);
  return count;
}

__global__ void __launch_bounds__(kMaxWarps* kWarpSize) count_rows_kernel(Factors factors, Batch batch) {
  extern __shared__ uint32_t words[];
  __shared__ uint32_t length;
  if (threadIdx.x == 0) length = 0;
  const uint32_t index = batch.rows[blockIdx.x];
  const Row row(factors, index);
  const Plan plan = plan_row(row, batch.budget);
  // Either way has a barrier, which orders the start of `length` before the additions.
  const uint32_t count = sum_lanes(plan.accumulator == Accumulator::Hash
                                       ? count_by_hash(factors, row, plan, batch, words)
                                       : count_by_window(factors, row, plan, batch.pool, words));
  if (threadIdx.x % kWarpSize == 0) atomicAdd(&length, count);
  __syncthreads();
  if (threadIdx.x == 0) factors.lengths[index] = length;
}

cudaError_t count_rows(const Factors& factors, const Batch& batch, cudaStream_t stream) {
  const uint32_t bytes = batch.budget.shared_bytes;
  SPARSE_TRY(cudaFuncSetAttribute(count_rows_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  count_rows_kernel<<<batch.row_count, batch.threads, bytes, stream>>>(factors, batch);
  return cudaGetLastError();
}

}  // namespace SPARSE_NAMESPACE
