#include "sparse/collectives.cuh"
#include "sparse/host.hpp"
#include "sparse/sparse.hpp"

namespace sparse {

/// One thread sorts a row of up to this many entries, and a block sorts a longer one.
constexpr uint32_t kShortRow = 16;
constexpr uint32_t kMaxSortingBlocks = 2048;

/// Gives each entry a place among those of its column, in whatever order the threads arrive.
__global__ void rank_entries_kernel(Pattern in, uint32_t* column_lengths, uint32_t* ranks) {
  const uint32_t entry = thread_in_grid();
  if (entry < in.entries) ranks[entry] = atomicAdd(&column_lengths[in.columns[entry]], 1);
}

/// The last row that starts at or before the entry.
__device__ inline uint32_t row_of(const Pattern& pattern, uint32_t entry) {
  uint32_t row = 0;
  for (uint32_t end = pattern.rows; end - row > 1;) {
    const uint32_t middle = row + (end - row) / 2;
    (pattern.offsets[middle] <= entry ? row : end) = middle;
  }
  return row;
}

template <class T>
__global__ void scatter_entries_kernel(Matrix<T> in, const uint32_t* ranks, Result<T> out) {
  const uint32_t entry = thread_in_grid();
  if (entry >= in.pattern.entries) return;
  const uint32_t place = out.offsets[in.pattern.columns[entry]] + ranks[entry];
  out.columns[place] = row_of(in.pattern, entry);
  out.values[place] = in.values[entry];
}

template <class T>
__device__ void insertion_sort(uint32_t* keys, T* values, uint32_t count) {
#pragma unroll 1
  for (uint32_t next = 1; next < count; ++next) {
    const uint32_t key = keys[next];
    const T value = values[next];
    uint32_t place = next;
#pragma unroll 1
    for (; place > 0 && keys[place - 1] > key; --place) {
      keys[place] = keys[place - 1];
      values[place] = values[place - 1];
    }
    keys[place] = key;
    values[place] = value;
  }
}

/// `long_rows` is a count that starts at zero, and then the rows that are left for the next kernel.
template <class T>
__global__ void sort_short_rows_kernel(Result<T> out, uint32_t rows, uint32_t* long_rows) {
  const uint32_t row = thread_in_grid();
  if (row >= rows) return;
  const uint32_t begin = out.offsets[row];
  const uint32_t length = out.offsets[row + 1] - begin;
  if (length <= kShortRow) {
    insertion_sort(out.columns + begin, out.values + begin, length);
  } else {
    long_rows[1 + atomicAdd(long_rows, 1)] = row;
  }
}

template <class T>
__global__ void sort_long_rows_kernel(Result<T> out, const uint32_t* long_rows) {
  for (uint32_t i = blockIdx.x; i < long_rows[0]; i += gridDim.x) {
    const uint32_t row = long_rows[1 + i];
    const uint32_t begin = out.offsets[row];
    sort_by_key(out.columns + begin, out.values + begin, out.offsets[row + 1] - begin);
  }
}

template <class T>
cudaError_t sort_rows(Result<T> out, uint32_t rows, uint32_t entries) {
  const uint32_t most_long_rows = entries / (kShortRow + 1);
  Scratch<uint32_t> long_rows;
  SPARSE_TRY(long_rows.allocate_zeroed(1 + most_long_rows));
  sort_short_rows_kernel<<<blocks_for(rows), kBlockSize>>>(out, rows, long_rows.data());
  if (most_long_rows > 0) {
    sort_long_rows_kernel<<<min(most_long_rows, kMaxSortingBlocks), kBlockSize>>>(out, long_rows.data());
  }
  return cudaGetLastError();
}

template <class T>
cudaError_t transpose(Matrix<T> in, Result<T> out) {
  const Pattern& pattern = in.pattern;
  if (!is_valid(pattern) || pattern.cols > kMaxCount) return cudaErrorInvalidValue;
  SPARSE_TRY(cudaMemset(out.offsets, 0, (size_t{pattern.cols} + 1) * sizeof(uint32_t)));
  if (pattern.entries == 0) return cudaSuccess;

  Scratch<uint32_t> ranks;
  SPARSE_TRY(ranks.allocate(pattern.entries));
  rank_entries_kernel<<<blocks_for(pattern.entries), kBlockSize>>>(pattern, out.offsets, ranks.data());
  SPARSE_TRY(scan_lengths(out.offsets, pattern.cols, out.offsets));
  scatter_entries_kernel<<<blocks_for(pattern.entries), kBlockSize>>>(in, ranks.data(), out);
  return sort_rows(out, pattern.cols, pattern.entries);
}

template cudaError_t transpose(Matrix<float>, Result<float>);
template cudaError_t transpose(Matrix<double>, Result<double>);

}  // namespace sparse
