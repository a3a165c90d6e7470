// Launches, and what a program can ask or say about a kernel. A `CUfunction` and a `CUkernel` are both what
// the runtime takes for a kernel.
#include <algorithm>
#include <array>

#include "cuda/driver_api/driver_call.hpp"
#include "cuda/runtime_api/libraries.hpp"

namespace warpfuzz::driver_api {
namespace {

static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));

cudaLaunchConfig_t runtime_config(const CUlaunchConfig& config) {
  return {{config.gridDimX, config.gridDimY, config.gridDimZ},
          {config.blockDimX, config.blockDimY, config.blockDimZ},
          config.sharedMemBytes,
          config.hStream,
          reinterpret_cast<cudaLaunchAttribute*>(config.attrs),
          config.numAttrs};
}

cudaError_t ask_with(std::string_view function,
                     cudaError_t (*ask)(int*, const void*, const cudaLaunchConfig_t*), int* answer,
                     const void* kernel, const CUlaunchConfig* config) {
  return by_runtime(function, Needs::NoContext, [&] {
    if (config == nullptr) return invalid_value();
    const cudaLaunchConfig_t same = runtime_config(*config);
    return ask(answer, kernel, &same);
  });
}

cudaError_t get_attribute(int* value, unsigned attribute, const void* kernel) {
  cudaFuncAttributes all = {};
  if (const cudaError_t error = cudaFuncGetAttributes(&all, kernel)) return error;
  // They stand in the order of `CUfunction_attribute`.
  const std::array<int, CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE + 1> values = {
      all.maxThreadsPerBlock,
      static_cast<int>(all.sharedSizeBytes),
      static_cast<int>(all.constSizeBytes),
      static_cast<int>(all.localSizeBytes),
      all.numRegs,
      all.ptxVersion,
      all.binaryVersion,
      all.cacheModeCA,
      all.maxDynamicSharedSizeBytes,
      all.preferredShmemCarveout,
      all.clusterDimMustBeSet,
      all.requiredClusterWidth,
      all.requiredClusterHeight,
      all.requiredClusterDepth,
      all.nonPortableClusterSizeAllowed,
      all.clusterSchedulingPolicyPreference};
  if (value == nullptr || attribute >= values.size()) return cudaErrorInvalidValue;
  *value = values[attribute];
  return cudaSuccess;
}

/// Finds the largest block size with which a multiprocessor holds the most threads.
cudaError_t best_block_size(std::string_view function, int* grid, int* block, const void* kernel,
                            CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int limit) {
  constexpr int kWarp = 32;
  int largest = 0;
  int multiprocessors = 0;
  const cudaError_t error = by_runtime(function, Needs::Context, [&] {
    if (grid == nullptr || block == nullptr || limit < 0) return invalid_value();
    cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, calling_thread().device);
    return get_attribute(&largest, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kernel);
  });
  if (error != cudaSuccess) return error;
  *grid = *block = 0;
  for (int size = limit == 0 ? largest : std::min(limit, largest); size > 0;
       size = (size - 1) / kWarp * kWarp) {
    const size_t needed = shared_bytes_for != nullptr ? shared_bytes_for(size) : shared_bytes;
    int blocks = 0;
    const auto count_blocks = [&] {
      return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, size, needed);
    };
    if (const cudaError_t failure = by_runtime(function, Needs::Context, count_blocks)) return failure;
    if (blocks * multiprocessors * size <= *grid * *block) continue;
    *grid = blocks * multiprocessors;
    *block = size;
  }
  return cudaSuccess;
}

}  // namespace

WARPFUZZ_DRIVER(cuLaunchKernel, const void* kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream,
                void** arguments, void** extra) {
  return by_runtime(__func__, Needs::NoContext, [&] {
    return launch_with({{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream}, kernel,
                       {arguments, extra});
  });
}

WARPFUZZ_DRIVER(cuLaunchCooperativeKernel, const void* kernel, unsigned grid_x, unsigned grid_y,
                unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                CUstream stream, void** arguments) {
  return by_runtime(__func__, Needs::NoContext, [&] {
    return cudaLaunchCooperativeKernel(kernel, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                                       arguments, shared_bytes, stream);
  });
}

WARPFUZZ_DRIVER(cuLaunchKernelEx, const CUlaunchConfig* config, const void* kernel, void** arguments,
                void** extra) {
  return by_runtime(__func__, Needs::NoContext, [&] {
    return config == nullptr ? invalid_value()
                             : launch_with(runtime_config(*config), kernel, {arguments, extra});
  });
}

WARPFUZZ_DRIVER(cuOccupancyMaxActiveClusters, int* clusters, const void* kernel,
                const CUlaunchConfig* config) {
  return ask_with(__func__, cudaOccupancyMaxActiveClusters, clusters, kernel, config);
}

WARPFUZZ_DRIVER(cuOccupancyMaxPotentialClusterSize, int* size, const void* kernel,
                const CUlaunchConfig* config) {
  return ask_with(__func__, cudaOccupancyMaxPotentialClusterSize, size, kernel, config);
}

WARPFUZZ_DRIVER(cuKernelGetAttribute, int* value, unsigned attribute, const void* kernel, int device) {
  return by_runtime(__func__, Needs::NoContext, [&] {
    return on_device(device, [&] { return get_attribute(value, attribute, kernel); });
  });
}

WARPFUZZ_DRIVER(cuKernelSetAttribute, cudaFuncAttribute attribute, int value, const void* kernel,
                int device) {
  return by_runtime(__func__, Needs::NoContext,
                    [&] { return set_kernel_attribute(kernel, attribute, value, device); });
}

WARPFUZZ_DRIVER(cuFuncLoad, const void* kernel) {
  cudaKernel_t same = nullptr;
  return by_runtime(__func__, Needs::NoContext, [&] { return cudaGetKernel(&same, kernel); });
}

/// Asking loads it.
WARPFUZZ_DRIVER(cuFuncIsLoaded, int* state, const void* kernel) {
  set_if_wanted(state, 1);
  return state == nullptr ? cudaErrorInvalidValue : driver_cuFuncLoad(kernel);
}

WARPFUZZ_DRIVER(cuOccupancyMaxPotentialBlockSize, int* grid, int* block, const void* kernel,
                CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int limit) {
  return best_block_size(__func__, grid, block, kernel, shared_bytes_for, shared_bytes, limit);
}

/// The one flag is about caches.
WARPFUZZ_DRIVER(cuOccupancyMaxPotentialBlockSizeWithFlags, int* grid, int* block, const void* kernel,
                CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes, int limit, unsigned /*flags*/) {
  return best_block_size(__func__, grid, block, kernel, shared_bytes_for, shared_bytes, limit);
}

WARPFUZZ_SAME_AS(cuLaunchHostFunc, cudaLaunchHostFunc, 3, NoContext)
WARPFUZZ_SAME_AS(cuKernelGetFunction, cudaGetKernel, 2, Context)
WARPFUZZ_SAME_AS(cuFuncGetAttribute, get_attribute, 3, NoContext)
WARPFUZZ_SAME_AS(cuFuncSetAttribute, cudaFuncSetAttribute, 3, NoContext)
WARPFUZZ_SAME_AS(cuFuncSetCacheConfig, cudaFuncSetCacheConfig, 2, NoContext)
WARPFUZZ_SAME_AS(cuKernelSetCacheConfig, cudaFuncSetCacheConfig, 2, NoContext)
WARPFUZZ_SAME_AS(cuFuncGetName, cudaFuncGetName, 2, NoContext)
WARPFUZZ_SAME_AS(cuKernelGetName, cudaFuncGetName, 2, NoContext)
WARPFUZZ_SAME_AS(cuFuncGetParamInfo, cudaFuncGetParamInfo, 4, NoContext)
WARPFUZZ_SAME_AS(cuKernelGetParamInfo, cudaFuncGetParamInfo, 4, NoContext)
WARPFUZZ_SAME_AS(cuOccupancyMaxActiveBlocksPerMultiprocessor, cudaOccupancyMaxActiveBlocksPerMultiprocessor,
                 4, NoContext)
WARPFUZZ_SAME_AS(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
                 cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, 5, NoContext)
WARPFUZZ_SAME_AS(cuOccupancyAvailableDynamicSMemPerBlock, cudaOccupancyAvailableDynamicSMemPerBlock, 4,
                 NoContext)

}  // namespace warpfuzz::driver_api
