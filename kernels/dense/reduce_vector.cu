#include "dense/collectives.cuh"
#include "dense/operators.cuh"

namespace DENSE_NAMESPACE {

/// The most blocks whose partial results one block can combine at one for each thread.
constexpr int kMaxPartials = kMaxBlockSize;

static int blocks_for(int size) { return workers_for(size, kMaxBlockSize * kLoadsInFlight, kMaxPartials); }

/// Each block writes out[blockIdx.x]: the result if it is alone, and otherwise a partial one.
template <class Op, class T>
__global__ void reduce_vector_kernel(Op op, Matrix<const T> column, T* out) {
  const T mine = reduce_strided(op, blockIdx.x * blockDim.x + threadIdx.x, column.rows,
                                gridDim.x * blockDim.x, [&](int i) { return element(column, i, 0); });
  const T total = reduce_block(op, mine);
  if (threadIdx.x == 0) out[blockIdx.x] = gridDim.x == 1 ? op.finish(total) : total;
}

template <class Op, class T>
__global__ void combine_partials_kernel(Op op, const T* partials, unsigned count, T* out) {
  const T total = reduce_block(op, threadIdx.x < count ? partials[threadIdx.x] : op.identity());
  if (threadIdx.x == 0) *out = op.finish(total);
}

template <class T>
size_t reduce_vector_workspace_bytes(int size) {
  return blocks_for(size) * sizeof(T);
}

template <class T>
cudaError_t reduce_vector(Reduction<T> reduction, const T* in, int size, int increment, T* out,
                          void* workspace, cudaStream_t stream) {
  const Matrix<const T> column{in, size, 1, increment};
  if (!is_valid(column)) return cudaErrorInvalidValue;
  const int blocks = blocks_for(size);
  T* const partials = blocks == 1 ? out : static_cast<T*>(workspace);
  return launch_with_operator(reduction, [&](auto op) {
    reduce_vector_kernel<<<blocks, block_size_for(size), 0, stream>>>(op, column, partials);
    if (blocks == 1) return;
    combine_partials_kernel<<<1, kWarpSize * divide_up(blocks, kWarpSize), 0, stream>>>(op, partials, blocks,
                                                                                        out);
  });
}

template size_t reduce_vector_workspace_bytes<float>(int);
template size_t reduce_vector_workspace_bytes<double>(int);
template cudaError_t reduce_vector(Reduction<float>, const float*, int, int, float*, void*, cudaStream_t);
template cudaError_t reduce_vector(Reduction<double>, const double*, int, int, double*, void*, cudaStream_t);

}  // namespace DENSE_NAMESPACE
