#pragma once

#include "sparse/collectives.cuh"

namespace SPARSE_NAMESPACE {

/// For one thread. It waits for a free table; those who hold one wait for nothing, so one comes.
__device__ inline void* claim_table(const Pool& pool) {
  uint32_t table = blockIdx.x % pool.tables;
  while (atomicCAS(&pool.in_use[table], 0, 1) != 0) table = (table + 1) % pool.tables;
  __threadfence();
  return pool.memory + table * pool.table_bytes;
}

/// For the whole block, at most once.
__device__ inline void* borrow_table(const Pool& pool) {
  __shared__ void* published;
  if (threadIdx.x == 0) published = claim_table(pool);
#ifndef PLANT_UNPUBLISHED_POINTER
  __syncthreads();
#endif
  return published;
}

/// For the whole block.
__device__ inline void return_table(const Pool& pool, void* table) {
  __syncthreads();
  if (threadIdx.x != 0) return;
  __threadfence();
  atomicExch(&pool.in_use[(static_cast<char*>(table) - pool.memory) / pool.table_bytes], 0);
}

}  // namespace SPARSE_NAMESPACE
