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

/// A stage goes back to the producer before the wait for the product that reads it.
namespace dense::early_release {
cudaError_t product(Matrix<const __half> a, Matrix<const __half> b, Matrix<float> out, cudaStream_t stream);
}

/// The next tile of results is staged before the store of the last has read it.
namespace dense::staging_reuse {
cudaError_t product(Matrix<const __half> a, Matrix<const __half> b, Matrix<float> out, cudaStream_t stream);
}
