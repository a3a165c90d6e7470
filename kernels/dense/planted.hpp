#pragma once

#include "dense/dense.hpp"

/// Element offsets are computed in 32 bits.
namespace dense::index32 {
template <class T>
cudaError_t add_row_sum(T alpha, Matrix<const T> in, T beta, T* out, void* workspace, cudaStream_t stream);
}

/// The old output is read before the column is checked.
namespace dense::tail_read {
template <class T>
cudaError_t add_row_sum(T alpha, Matrix<const T> in, T beta, T* out, void* workspace, cudaStream_t stream);
}
