#include "sparse/hash.cuh"
#include "sparse/host.hpp"
#include "sparse/window.cuh"

namespace SPARSE_NAMESPACE {

/// The values that make a row of the product, and where that row goes.
template <class T>
struct Operands {
  const T* a;
  const T* b;
  uint32_t* out_columns;
  T* out_values;
};

template <class T>
__device__ void fill_directly(const Factors& factors, const Row& row, const Operands<T>& operands) {
  const T scale = operands.a[row.begin];
  const uint32_t b_begin = factors.b.offsets[factors.a.columns[row.begin]];
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < row.length; i += blockDim.x) {
    operands.out_columns[i] = factors.b.columns[b_begin + i];
#ifdef PLANT_CONSTANT_INDEX
    operands.out_values[i] = scale * operands.b[b_begin + 1];
#else
    operands.out_values[i] = scale * operands.b[b_begin + i];
#endif
  }
}

/// `sums` is room for the table, in shared or global memory: a sum for each slot, and then the keys.
template <class T>
__device__ void fill_by_hash(const Factors& factors, const Row& row, const Operands<T>& operands,
                             uint32_t slots, T* sums) {
  const HashTable table = {reinterpret_cast<uint32_t*>(sums + slots), slots};
  fill(table.keys, slots, kFree);
#ifdef PLANT_DIRTY_TABLE
  if (__isShared(sums)) fill(sums, slots, T{0});
#else
  fill(sums, slots, T{0});
#endif
  __syncthreads();
  uint32_t added = 0;
  for (ProductWalk walk(factors, row); walk.active(); walk.advance()) {
    const T product = operands.a[walk.a_entry()] * operands.b[walk.b_entry()];
    atomicAdd(&sums[table.insert(walk.column(), slots, added)], product);
  }
  __syncthreads();
  sort_by_key(table.keys, sums, slots);
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < row.length; i += blockDim.x) {
    operands.out_columns[i] = table.keys[i];
    operands.out_values[i] = sums[i];
  }
}

/// Moves the marked columns and their sums to the row, from its entry `written` on. Returns the next entry.
template <class T>
__device__ uint32_t drain(Window& window, T* sums, const Operands<T>& operands, uint32_t written) {
#pragma unroll 1
  for (uint32_t first_word = 0; first_word < window.words(); first_word += blockDim.x) {
    const uint32_t word = first_word + threadIdx.x;
    uint32_t bits = word < window.words() ? window.take_word(word) : 0;
    const Prefix prefix = scan_block(__popc(bits));
#pragma unroll 1
    for (uint32_t entry = written + prefix.before; bits != 0; bits &= bits - 1, ++entry) {
      const uint32_t place = word * kWordBits + __ffs(bits) - 1;
      operands.out_columns[entry] = window.first_column() + place;
      operands.out_values[entry] = sums[place];
      sums[place] = 0;
    }
    written += prefix.total;
  }
  return written;
}

template <class T>
__device__ void fill_by_window(const Factors& factors, const Row& row, const Operands<T>& operands,
                               const Plan& plan, const Pool& pool, T* sums) {
  fill(sums, plan.capacity, T{0});
  Window window(factors, row, plan, pool, reinterpret_cast<uint32_t*>(sums + plan.capacity));
  uint32_t written = 0;
  do {
    window.mark([&](uint32_t a_entry, uint32_t b_entry, uint32_t place) {
      atomicAdd(&sums[place], operands.a[a_entry] * operands.b[b_entry]);
    });
    written = drain(window, sums, operands, written);
  } while (window.slide());
  window.close(plan, pool);
}

template <class T>
__global__ void __launch_bounds__(kMaxWarps* kWarpSize)
    fill_rows_kernel(Factors factors, const T* a_values, const T* b_values, Result<T> c, Batch batch) {
  extern __shared__ double storage[];
  T* const shared = reinterpret_cast<T*>(storage);
  const uint32_t index = batch.rows[blockIdx.x];
  const Operands<T> operands = {a_values, b_values, c.columns + c.offsets[index],
                                c.values + c.offsets[index]};
  const Row row(factors, index);
  const Plan plan = plan_row(row, batch.budget);
  if (plan.accumulator == Accumulator::Direct) {
    fill_directly(factors, row, operands);
  } else if (plan.accumulator != Accumulator::Hash) {
    fill_by_window(factors, row, operands, plan, batch.pool, shared);
  } else if (plan.fits) {
    fill_by_hash(factors, row, operands, plan.capacity, shared);
  } else {
    T* const table = static_cast<T*>(borrow_table(batch.pool));
    fill_by_hash(factors, row, operands, plan.capacity, table);
    return_table(batch.pool, table);
  }
}

template <class T>
cudaError_t fill_rows(const Factors& factors, const T* a_values, const T* b_values, Result<T> c,
                      const Batch& batch, cudaStream_t stream) {
  const uint32_t bytes = batch.budget.shared_bytes;
  SPARSE_TRY(cudaFuncSetAttribute(fill_rows_kernel<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  fill_rows_kernel<<<batch.row_count, batch.threads, bytes, stream>>>(factors, a_values, b_values, c, batch);
  return cudaGetLastError();
}

template cudaError_t fill_rows(const Factors&, const float*, const float*, Result<float>, const Batch&,
                               cudaStream_t);
template cudaError_t fill_rows(const Factors&, const double*, const double*, Result<double>, const Batch&,
                               cudaStream_t);

}  // namespace SPARSE_NAMESPACE
