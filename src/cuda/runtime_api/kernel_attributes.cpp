// What a program can ask or say about a kernel.
#include <array>

#include "cuda/runtime_api/api.hpp"

namespace warpfuzz::runtime_api {
namespace {

/// This stands for a count that no machine code tells. Every block size fits with it, as the occupancy then
/// says.
constexpr int kRegistersPerThread = 32;

int resident_blocks(Context& context, const Kernel& kernel, int threads, size_t shared_bytes) {
  require(threads > 0);
  context.platform.backend().count_registers(kernel.id, threads);
  const uint32_t blocks = blocks_per_multiprocessor(context.platform.model(), kernel, threads, shared_bytes);
  if (blocks == 0) return 0;
  return context.platform.backend()
      .blocks_per_multiprocessor(kernel.id, threads, shared_bytes)
      .value_or(blocks);
}

void set_cluster_attribute(Kernel& kernel, cudaFuncAttribute attribute, int value) {
  require(value >= 0 && attribute != cudaFuncAttributeClusterDimMustBeSet);
  if (attribute == cudaFuncAttributeNonPortableClusterSizeAllowed) {
    kernel.allows_large_clusters = value != 0;
  } else if (attribute == cudaFuncAttributeClusterSchedulingPolicyPreference) {
    kernel.cluster_policy = value;
  } else {
    require(!kernel.info->clusters.size);
    const std::array sizes = {&kernel.cluster.x, &kernel.cluster.y, &kernel.cluster.z};
    *sizes.at(attribute - cudaFuncAttributeRequiredClusterWidth) = value;
  }
}

/// `answer` gets the kernel, how many of its blocks the device holds, and the size of its clusters.
template <class Answer>
cudaError_t ask_about_clusters(std::string_view api, const void* host_stub, const cudaLaunchConfig_t* config,
                               Answer answer) {
  return device_call(api, [&](Context& context) {
    const Kernel& kernel = kernel_of(context, host_stub);
    const dim3 block = required(config).blockDim;
    const std::optional<LaunchAttributes> attributes = attributes_of(*config);
    require(attributes && context.platform.model().major >= 9);
    const int each = resident_blocks(context, kernel, static_cast<int>(block.x * block.y * block.z),
                                     config->dynamicSmemBytes);
    answer(kernel, each * context.platform.model().multiprocessors, kernel.cluster_for(*attributes));
  });
}

}  // namespace

extern "C" {

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* host_stub) {
  return device_call(__func__, [&](Context& context) {
    const DeviceModel& model = context.platform.model();
    const Kernel& kernel = kernel_of(context, host_stub);
    context.platform.backend().count_registers(kernel.id, model.max_threads_per_block);
    const Dim3 cluster = kernel.info->clusters.size.value_or(kernel.cluster);
    required(attributes) = {
        .sharedSizeBytes = kernel.info->static_shared_bytes,
        .localSizeBytes = kernel.info->local_bytes,
        .maxThreadsPerBlock = static_cast<int>(max_threads_per_block(model, kernel)),
        .numRegs = context.platform.backend().registers_of(kernel.id).value_or(
            kernel.info->registers != 0 ? kernel.info->registers : kRegistersPerThread),
        .ptxVersion = kernel.info->ptx_architecture,
        .binaryVersion = model.architecture(),
        .maxDynamicSharedSizeBytes = static_cast<int>(max_dynamic_shared_bytes(model, kernel)),
        .preferredShmemCarveout = kernel.preferred_carveout,
        .clusterDimMustBeSet = kernel.info->clusters.must_be_given ? 1 : 0,
        .requiredClusterWidth = static_cast<int>(cluster.x),
        .requiredClusterHeight = static_cast<int>(cluster.y),
        .requiredClusterDepth = static_cast<int>(cluster.z),
        .clusterSchedulingPolicyPreference = kernel.cluster_policy,
        .nonPortableClusterSizeAllowed = kernel.allows_large_clusters ? 1 : 0};
  });
}

cudaError_t cudaFuncGetName(const char** name, const void* host_stub) {
  return device_call(__func__, [&](Context&) {
    const std::optional<RegisteredSymbol> symbol = registry().kernel(host_stub);
    require(symbol && !symbol->binary->unloaded, not_a_kernel(host_stub));
    required(name) = symbol->name;
  });
}

cudaError_t cudaFuncGetParamInfo(const void* host_stub, size_t index, size_t* offset, size_t* size) {
  return device_call(__func__, [&](Context& context) {
    const std::vector<KernelParameter>& parameters = kernel_of(context, host_stub).info->parameters;
    require(index < parameters.size());
    required(offset) = parameters[index].offset;
    set_if_wanted(size, parameters[index].size);
  });
}

cudaError_t cudaFuncSetAttribute(const void* host_stub, cudaFuncAttribute attribute, int value) {
  return device_call(__func__, [&](Context& context) {
    Kernel& kernel = kernel_of(context, host_stub);
    // A later attribute is invalid, as it is to a driver of this version. Callers try one and do without.
    if (attribute >= cudaFuncAttributeClusterDimMustBeSet &&
        attribute <= cudaFuncAttributeClusterSchedulingPolicyPreference)
      return set_cluster_attribute(kernel, attribute, value);
    if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100);
      kernel.preferred_carveout = value;
      return;
    }
    require(attribute == cudaFuncAttributeMaxDynamicSharedMemorySize && value >= 0);
    require(int64_t{value} + kernel.info->static_shared_bytes <=
            context.platform.model().shared_bytes_per_block_opt_in);
    kernel.dynamic_shared_limit = value;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* host_stub, int threads,
                                                          size_t shared_bytes) {
  return device_call(__func__, [&](Context& context) {
    required(blocks) = resident_blocks(context, kernel_of(context, host_stub), threads, shared_bytes);
  });
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* host_stub, int blocks,
                                                      int threads) {
  return device_call(__func__, [&](Context& context) {
    const Kernel& kernel = kernel_of(context, host_stub);
    require(blocks > 0 && resident_blocks(context, kernel, threads, 0) >= blocks);
    required(shared_bytes) = available_dynamic_shared_bytes(context.platform.model(), kernel, blocks);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* host_stub,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  if (flags > cudaOccupancyDisableCachingOverride)
    return device_call(__func__, [](Context&) { require(false); });
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, host_stub, threads, shared_bytes);
}

/// A card may hold a few less, since a cluster cannot span its groups of multiprocessors.
cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* host_stub,
                                           const cudaLaunchConfig_t* config) {
  return ask_about_clusters(__func__, host_stub, config,
                            [&](const Kernel& kernel, uint32_t blocks, std::optional<Dim3> cluster) {
                              const uint64_t size = cluster.value_or(Dim3{}).volume();
                              require(size - 1 < kernel.largest_cluster(), Error::InvalidClusterSize);
                              required(clusters) = static_cast<int>(blocks / size);
                            });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* size, const void* host_stub,
                                                 const cudaLaunchConfig_t* config) {
  return ask_about_clusters(__func__, host_stub, config,
                            [&](const Kernel& kernel, uint32_t blocks, std::optional<Dim3>) {
                              required(size) = static_cast<int>(std::min(blocks, kernel.largest_cluster()));
                            });
}

}  // extern "C"

}  // namespace warpfuzz::runtime_api
