#include "backend/gpu/launches.hpp"

#include <array>

namespace warpfuzz::gpu {

CUresult launch_kernel(CUfunction function, const LaunchRequest& request, const ClusterRules& rules,
                       CUstream stream, void** arguments) {
  const Dim3 cluster = request.cluster.value_or(Dim3{});
  const Dim3 grid = rules.are_counted ? request.shape.grid / cluster : request.shape.grid;
  const Dim3 block = rules.are_counted ? Dim3{} : request.shape.block;
  std::array<CUlaunchAttribute, 2> attributes{};
  CUlaunchConfig config = {grid.x,
                           grid.y,
                           grid.z,
                           block.x,
                           block.y,
                           block.z,
                           static_cast<unsigned>(request.shape.dynamic_shared_bytes),
                           stream,
                           attributes.data(),
                           0};
  if (request.cooperative)
    attributes.at(config.numAttrs++) = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}};
  if (request.cluster && !rules.size) {
    attributes.at(config.numAttrs++) = {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                        .value = {.clusterDim = {cluster.x, cluster.y, cluster.z}}};
  }
  if (cluster.volume() > kLargestPortableCluster)
    driver().cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  return driver().cuLaunchKernelEx.attempt(&config, function, arguments, nullptr);
}

void encode_for_card(const TensorMap& map, CUtensorMap* encoded) {
  // The driver lists `F32Flushed` after `BF16`.
  const uint32_t type = map.type == TensorMap::F32Flushed                           ? TensorMap::BF16
                        : map.type == TensorMap::F64 || map.type == TensorMap::BF16 ? map.type - 1
                                                                                    : map.type;
  std::array<cuuint64_t, TensorMap::kMostDimensions> sizes{};
  for (size_t axis = 0; axis < sizes.size(); ++axis) sizes[axis] = uint64_t{map.sizes[axis] - 1} + 1;
  driver().cuTensorMapEncodeTiled(
      encoded, static_cast<CUtensorMapDataType>(type), map.last_dimension + 1,
      reinterpret_cast<void*>(map.address), sizes.data(), map.strides.data(), map.box.data(),
      map.steps.data(), static_cast<CUtensorMapInterleave>(map.interleave),
      static_cast<CUtensorMapSwizzle>(map.swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
      static_cast<CUtensorMapFloatOOBfill>(map.fills_with_nan));
}

}  // namespace warpfuzz::gpu
