#pragma once

#include "sparse/spgemm.hpp"

/// The analysis reads the first column of a row of B that may be empty.
namespace sparse::empty_row {
cudaError_t analyse_rows(const Factors& factors);
}

/// The shared variable that holds a spilled table's address is reached through a `__restrict__` pointer.
namespace sparse::restrict_slot {
cudaError_t count_rows(const Factors& factors, const Batch& batch, cudaStream_t stream);
}

/// No barrier follows the store of the spilled cursors' address.
namespace sparse::unpublished_pointer {
cudaError_t count_rows(const Factors& factors, const Batch& batch, cudaStream_t stream);
}

/// The direct accumulator indexes B's values with a constant.
namespace sparse::constant_index {
template <class T>
cudaError_t fill_rows(const Factors& factors, const T* a_values, const T* b_values, Result<T> c,
                      const Batch& batch, cudaStream_t stream);
}

/// The sums of a table that is borrowed from the pool are taken to be zero.
namespace sparse::dirty_table {
template <class T>
cudaError_t fill_rows(const Factors& factors, const T* a_values, const T* b_values, Result<T> c,
                      const Batch& batch, cudaStream_t stream);
}

/// The kernel for long rows adds up its warps' sums with no barrier before.
namespace sparse::early_total {
template <class T>
cudaError_t spmv(Matrix<T> a, const T* x, T* y, uint32_t lanes);
}
