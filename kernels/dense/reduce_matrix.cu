#include "dense/collectives.cuh"
#include "dense/operators.cuh"

namespace DENSE_NAMESPACE {

/// One block for each row.
template <class Op, class T>
__global__ void reduce_rows_kernel(Op op, Matrix<const T> in, T* out) {
  const int row = blockIdx.x;
  const T mine =
      reduce_strided(op, threadIdx.x, in.cols, blockDim.x, [&](int col) { return element(in, row, col); });
  const T total = reduce_block(op, mine);
  if (threadIdx.x == 0) out[row] = op.finish(total);
}

/// One block for each kWarpSize columns, so that a warp reads adjacent elements.
template <class Op, class T>
__global__ void reduce_columns_kernel(Op op, Matrix<const T> in, T* out) {
  const int col = blockIdx.x * kWarpSize + threadIdx.x;
  const T total = reduce_column_tile(op, in, col);
  if (threadIdx.y == 0 && col < in.cols) out[col] = op.finish(total);
}

/// One block for each row, shaped (lanes for a group) x (groups at a time) in whole warps.
template <class Op, class T>
__global__ void reduce_groups_kernel(Op op, Matrix<const T> in, Matrix<T> out, int group_size) {
  const int row = blockIdx.x;
  const unsigned groups = out.cols;
#pragma unroll 1
  for (unsigned first = 0; first < groups; first += blockDim.y) {
    // Lanes past the last group stay, as their warp shuffles together.
    const unsigned group = first + threadIdx.y;
    const T mine = reduce_strided(op, threadIdx.x, group < groups ? group_size : 0, blockDim.x,
                                  [&](int i) { return element(in, row, group * group_size + i); });
    const T total = reduce_lanes(op, mine, blockDim.x);
    if (threadIdx.x == 0 && group < groups) element(out, row, group) = op.finish(total);
  }
}

static dim3 group_block_for(int groups, int group_size) {
  int lanes = 1;
  while (lanes < kWarpSize && lanes * kLoadsInFlight < group_size) lanes *= 2;
  const int groups_per_warp = kWarpSize / lanes;
  return dim3(lanes, groups_per_warp * workers_for(groups, groups_per_warp, kMaxBlockSize / kWarpSize));
}

template <class T>
cudaError_t reduce_rows(Reduction<T> reduction, Matrix<const T> in, T* out, cudaStream_t stream) {
  if (!is_valid(in)) return cudaErrorInvalidValue;
  if (in.rows == 0) return cudaSuccess;
  return launch_with_operator(reduction, [&](auto op) {
    reduce_rows_kernel<<<in.rows, block_size_for(in.cols), 0, stream>>>(op, in, out);
  });
}

template <class T>
cudaError_t reduce_columns(Reduction<T> reduction, Matrix<const T> in, T* out, cudaStream_t stream) {
  if (!is_valid(in)) return cudaErrorInvalidValue;
  if (in.cols == 0) return cudaSuccess;
  const dim3 block = column_tile_for(in.rows);
  const size_t shared_bytes = block.x * block.y * sizeof(T);
  return launch_with_operator(reduction, [&](auto op) {
    reduce_columns_kernel<<<divide_up(in.cols, kWarpSize), block, shared_bytes, stream>>>(op, in, out);
  });
}

template <class T>
cudaError_t reduce_groups(Reduction<T> reduction, Matrix<const T> in, Matrix<T> out, cudaStream_t stream) {
  if (!is_valid(in) || !is_valid(out) || in.rows != out.rows) return cudaErrorInvalidValue;
  const int group_size = out.cols == 0 ? 0 : in.cols / out.cols;
  if (group_size * out.cols != in.cols) return cudaErrorInvalidValue;
  if (out.rows == 0 || out.cols == 0) return cudaSuccess;
  return launch_with_operator(reduction, [&](auto op) {
    reduce_groups_kernel<<<in.rows, group_block_for(out.cols, group_size), 0, stream>>>(op, in, out,
                                                                                        group_size);
  });
}

template cudaError_t reduce_rows(Reduction<float>, Matrix<const float>, float*, cudaStream_t);
template cudaError_t reduce_rows(Reduction<double>, Matrix<const double>, double*, cudaStream_t);
template cudaError_t reduce_columns(Reduction<float>, Matrix<const float>, float*, cudaStream_t);
template cudaError_t reduce_columns(Reduction<double>, Matrix<const double>, double*, cudaStream_t);
template cudaError_t reduce_groups(Reduction<float>, Matrix<const float>, Matrix<float>, cudaStream_t);
template cudaError_t reduce_groups(Reduction<double>, Matrix<const double>, Matrix<double>, cudaStream_t);

}  // namespace DENSE_NAMESPACE
