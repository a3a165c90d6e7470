#include <cuda_fp16.h>

#include <type_traits>

#include "dense/hopper.cuh"

namespace DENSE_NAMESPACE {

constexpr int kTileRows = 64;
constexpr int kTileCols = 32;
constexpr int kTileDepth = 64;
constexpr int kProductDepth = 16;
constexpr int kStages = 3;
constexpr int kConsumers = 4 * kWarpSize;

/// The swizzle repeats every 1,024 bytes.
struct alignas(1024) Stage {
  __half a[kTileRows][kTileDepth];
  __half b[kTileCols][kTileDepth];
};

/// A block's steps go round the stages, and each round is one phase of their mbarriers.
struct Pipeline {
  Stage stages[kStages];
  float staging[kTileRows][kTileCols];
  Mbarrier full[kStages];
  Mbarrier empty[kStages];
};

struct Problem {
  CUtensorMap a;
  CUtensorMap b;
  CUtensorMap out;
  int tiles;  ///< It counts those in one row of tiles, which is a block's work.
  int steps_per_tile;
};

__device__ inline void produce(Pipeline& pipeline, const Problem& problem) {
  for (int step = 0; step < problem.tiles * problem.steps_per_tile; ++step) {
    const int slot = step % kStages;
    const int depth = step % problem.steps_per_tile * kTileDepth;
    if (step >= kStages) pipeline.empty[slot].wait_for_phase(step / kStages - 1);
    Mbarrier& full = pipeline.full[slot];
    full.arrive_expecting(sizeof(Stage));
    load_tile(pipeline.stages[slot].a, problem.a, blockIdx.x * kTileRows, depth, full);
    load_tile(pipeline.stages[slot].b, problem.b, step / problem.steps_per_tile * kTileCols, depth, full);
  }
}

/// One step's products run while the next step's are issued.
__device__ inline Accumulator multiply_tile(Pipeline& pipeline, int first_step, int end_step) {
  Accumulator accumulator;
  for (int step = first_step; step < end_step; ++step) {
    const Stage& stage = pipeline.stages[step % kStages];
    pipeline.full[step % kStages].wait_for_phase(step / kStages);
    accumulator.begin_group();
#pragma unroll
    for (int depth = 0; depth < kTileDepth; depth += kProductDepth)
      accumulator.multiply(&stage.a[0][depth], &stage.b[0][depth]);
    accumulator.commit_group();
#ifdef PLANT_EARLY_RELEASE
    if (step != first_step) pipeline.empty[(step - 1) % kStages].arrive();
    accumulator.wait_for_all_but<1>();
#else
    accumulator.wait_for_all_but<1>();
    if (step != first_step) pipeline.empty[(step - 1) % kStages].arrive();
#endif
  }
  accumulator.wait_for_all_but<0>();
  pipeline.empty[(end_step - 1) % kStages].arrive();
  return accumulator;
}

__device__ inline void synchronise_consumers() {
  asm volatile("bar.sync 1, %0;" ::"n"(kConsumers) : "memory");
}

__device__ inline void consume(Pipeline& pipeline, const Problem& problem) {
  for (int tile = 0; tile < problem.tiles; ++tile) {
    const Accumulator accumulator =
        multiply_tile(pipeline, tile * problem.steps_per_tile, (tile + 1) * problem.steps_per_tile);
#ifndef PLANT_STAGING_REUSE
    if (threadIdx.x == 0) wait_until_stores_have_read();
#endif
    synchronise_consumers();
#pragma unroll
    for (int i = 0; i < kTileRows * kTileCols / kConsumers; ++i)
      pipeline.staging[Accumulator::row_of(i)][Accumulator::col_of(i)] = accumulator.sums[i];
    proxy_fence();
    synchronise_consumers();
    if (threadIdx.x == 0) store_tile(pipeline.staging, problem.out, blockIdx.x * kTileRows, tile * kTileCols);
  }
  if (threadIdx.x == 0) wait_until_stores_have_read();
}

/// A warpgroup multiplies, and one thread of a further warp loads for it.
__global__ void product_kernel(const __grid_constant__ Problem problem) {
  __shared__ Pipeline pipeline;
  if (threadIdx.x < kStages) {
    pipeline.full[threadIdx.x].init(1);
    pipeline.empty[threadIdx.x].init(kConsumers);
    proxy_fence();
  }
  __syncthreads();
  if (threadIdx.x < kConsumers) consume(pipeline, problem);
  if (threadIdx.x == kConsumers) produce(pipeline, problem);
}

/// Gives false for a matrix that tensor copies cannot reach. Loads fill what lies outside it with zeros.
template <class T>
bool describe(CUtensorMap& map, Matrix<T> matrix, cuuint32_t tile_rows, cuuint32_t tile_cols) {
  constexpr bool kIsFactor = sizeof(T) == sizeof(__half);
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(matrix.cols), static_cast<cuuint64_t>(matrix.rows)};
  const cuuint64_t stride = matrix.stride * sizeof(T);
  const cuuint32_t box[] = {tile_cols, tile_rows};
  const cuuint32_t steps[] = {1, 1};
  return matrix.rows > 0 && matrix.cols > 0 && is_valid(matrix) && stride % 16 == 0 &&
         cuTensorMapEncodeTiled(
             &map, kIsFactor ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2,
             const_cast<std::remove_const_t<T>*>(matrix.data), sizes, &stride, box, steps,
             CU_TENSOR_MAP_INTERLEAVE_NONE,
             kIsFactor ? CU_TENSOR_MAP_SWIZZLE_128B : CU_TENSOR_MAP_SWIZZLE_NONE,
             CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

cudaError_t product(Matrix<const __half> a, Matrix<const __half> b, Matrix<float> out, cudaStream_t stream) {
  Problem problem{{}, {}, {}, divide_up(out.cols, kTileCols), divide_up(a.cols, kTileDepth)};
  if (a.cols != b.cols || out.rows != a.rows || out.cols != b.rows || out.cols % 4 != 0 ||
      !describe(problem.a, a, kTileRows, kTileDepth) || !describe(problem.b, b, kTileCols, kTileDepth) ||
      !describe(problem.out, out, kTileRows, kTileCols))
    return cudaErrorInvalidValue;
  product_kernel<<<divide_up(out.rows, kTileRows), kConsumers + kWarpSize, 0, stream>>>(problem);
  return cudaGetLastError();
}

}  // namespace DENSE_NAMESPACE
