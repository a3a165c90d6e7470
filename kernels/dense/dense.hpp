#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

struct __half;  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming): it is CUDA's.

/// Reductions over strided row-major matrices, for T = float and double. Pointers are device pointers. A
/// launcher only enqueues work on `stream`, and returns cudaErrorInvalidValue for a shape that makes no
/// sense.
namespace dense {

/// Element (r, c) is data[r * stride + c]. The padding between rows is never read or written.
template <class T>
struct Matrix {
  T* data;
  int rows;
  int cols;
  int stride;  ///< At least `cols`.
};

/// A NaN makes every result NaN, except that L0Norm counts it. Reducing nothing gives +infinity for Min,
/// -infinity for Max and otherwise 0. Norms are not rescaled, so their powers can overflow and underflow.
enum class Operator { Sum, Min, Max, L0Norm, L1Norm, L2Norm, LInfNorm, LpNorm };

template <class T>
struct Reduction {
  Operator op;
  T p = 1;  ///< For LpNorm; finite and positive.
};

template <class T>
size_t add_row_sum_workspace_bytes(int cols);

/// out = alpha * (the sum of all rows) + beta * out. With beta = 0 the old `out` is not read.
template <class T>
cudaError_t add_row_sum(T alpha, Matrix<const T> in, T beta, T* out, void* workspace, cudaStream_t stream);

/// One result for each row.
template <class T>
cudaError_t reduce_rows(Reduction<T> reduction, Matrix<const T> in, T* out, cudaStream_t stream);

/// One result for each column.
template <class T>
cudaError_t reduce_columns(Reduction<T> reduction, Matrix<const T> in, T* out, cudaStream_t stream);

/// Cuts each row of `in` into `out.cols` groups of equal size, and gives one result for each group.
template <class T>
cudaError_t reduce_groups(Reduction<T> reduction, Matrix<const T> in, Matrix<T> out, cudaStream_t stream);

template <class T>
size_t reduce_vector_workspace_bytes(int size);

/// One result for in[0], in[increment], ... in[(size - 1) * increment].
template <class T>
cudaError_t reduce_vector(Reduction<T> reduction, const T* in, int size, int increment, T* out,
                          void* workspace, cudaStream_t stream);

/// The softmax of each row; `out` may be `in`. A row that holds NaN or +infinity, or only -infinity, gives
/// NaN.
template <class T>
cudaError_t softmax(Matrix<const T> in, Matrix<T> out, cudaStream_t stream);

/// The column of each row's maximum. NaN beats every number, the first of equals wins, an empty row gives -1.
template <class T>
cudaError_t arg_max(Matrix<const T> in, int* out, cudaStream_t stream);

/// out = a x (the transpose of b), on Hopper. No size may be zero. Every row starts at a multiple of 16
/// bytes, and those of `out` end at one too, since a tensor copy stores no less.
cudaError_t product(Matrix<const __half> a, Matrix<const __half> b, Matrix<float> out, cudaStream_t stream);

}  // namespace dense
