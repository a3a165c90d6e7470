#include "dense/collectives.cuh"
#include "dense/operators.cuh"

namespace DENSE_NAMESPACE {

/// Enough to fill a large card from one tile of columns. Taller matrices make each block loop further.
constexpr int kMaxBlocksPerTile = 512;

/// Where the blocks that share a tile of columns meet. It starts zeroed.
template <class T>
struct Workspace {
  T* column_totals;
  unsigned* arrivals;  ///< One counter for each tile.
};

/// Tells the calling warp whether its block is the last of the tile to get here. If so, it sees all that the
/// same warp of the other blocks did before.
__device__ inline bool arrives_last(unsigned* arrivals) {
  unsigned earlier = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    __threadfence();
    earlier = atomicInc(arrivals, gridDim.y - 1);
    __threadfence();
  }
  __syncwarp();
  return __shfl_sync(kAllLanes, earlier, 0) == gridDim.y - 1;
}

template <class T>
__global__ void add_row_sum_kernel(T alpha, Matrix<const T> in, T beta, T* out, Workspace<T> workspace) {
  const int col = blockIdx.x * kWarpSize + threadIdx.x;
  const bool in_range = col < in.cols;

  // Fetched first, so that the sum hides the latency.
  T old = 0;
#ifdef PLANT_TAIL_READ
  if (threadIdx.y == 0 && beta != 0) old = out[col];
#else
  if (threadIdx.y == 0 && beta != 0 && in_range) old = out[col];
#endif

  T total = reduce_column_tile(Sum<T>{}, in, col);
  if (threadIdx.y != 0) return;

  if (gridDim.y > 1) {
    if (in_range) atomicAdd(&workspace.column_totals[col], total);
    if (!arrives_last(&workspace.arrivals[blockIdx.x])) return;
    if (in_range) total = workspace.column_totals[col];
  }
  if (in_range) out[col] = alpha * total + beta * old;
}

template <class T>
size_t add_row_sum_workspace_bytes(int cols) {
  return cols * sizeof(T) + divide_up(cols, kWarpSize) * sizeof(unsigned);
}

template <class T>
cudaError_t add_row_sum(T alpha, Matrix<const T> in, T beta, T* out, void* workspace, cudaStream_t stream) {
  if (!is_valid(in)) return cudaErrorInvalidValue;
  if (in.cols == 0) return cudaSuccess;

  const dim3 block = column_tile_for(in.rows);
  const dim3 grid(divide_up(in.cols, kWarpSize),
                  workers_for(in.rows, block.y * kRowsPerThread, kMaxBlocksPerTile));
  if (grid.y > 1) {
    const cudaError_t status = cudaMemsetAsync(workspace, 0, add_row_sum_workspace_bytes<T>(in.cols), stream);
    if (status != cudaSuccess) return status;
  }
  T* const totals = static_cast<T*>(workspace);
  const Workspace<T> parts{totals, reinterpret_cast<unsigned*>(totals + in.cols)};
  add_row_sum_kernel<<<grid, block, block.x * block.y * sizeof(T), stream>>>(alpha, in, beta, out, parts);
  return cudaGetLastError();
}

template size_t add_row_sum_workspace_bytes<float>(int);
template size_t add_row_sum_workspace_bytes<double>(int);
template cudaError_t add_row_sum(float, Matrix<const float>, float, float*, void*, cudaStream_t);
template cudaError_t add_row_sum(double, Matrix<const double>, double, double*, void*, cudaStream_t);

}  // namespace DENSE_NAMESPACE
