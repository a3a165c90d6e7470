#include "device/launch_limits.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "device/calling_thread.hpp"

namespace warpfuzz::device {
namespace {

using Problem = std::optional<LaunchProblem>;

uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

/// A multiprocessor's registers lie in four equal parts, and a warp takes them from one, 256 at a time.
uint32_t warps_with_registers(const Kernel& kernel) {
  constexpr uint32_t kParts = 4;
  constexpr uint32_t kRegistersOfPart = 16384;
  return kParts * (kRegistersOfPart / round_up(uint64_t{32} * std::max(kernel.info->registers, 1U), 256));
}

Problem check_dimensions(std::string_view what, Dim3 size, Dim3 limit, const DeviceModel& model) {
  const std::array<uint32_t, 3> sizes = {size.x, size.y, size.z};
  const std::array<uint32_t, 3> limits = {limit.x, limit.y, limit.z};
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] >= 1 && sizes[axis] <= limits[axis]) continue;
    return LaunchProblem{fmt::format("{}.{} is {}, but the {} allows 1 to {}", what, "xyz"[axis], sizes[axis],
                                     model.name, limits[axis]),
                         Error::InvalidConfiguration};
  }
  return std::nullopt;
}

Problem check_threads(const DeviceModel& model, const Kernel& kernel, Dim3 block) {
  if (block.volume() > model.max_threads_per_block) {
    return LaunchProblem{fmt::format("a block has {} threads, but the {} allows {}", block.volume(),
                                     model.name, model.max_threads_per_block),
                         Error::InvalidConfiguration};
  }
  const uint32_t bound = kernel.info->max_threads_per_block;
  if (block.volume() > uint64_t{32} * warps_with_registers(kernel) &&
      (bound == 0 || block.volume() <= bound)) {
    return LaunchProblem{
        fmt::format("a block has {} threads, but at {} registers each a multiprocessor has room for {}",
                    block.volume(), kernel.info->registers, 32 * warps_with_registers(kernel)),
        Error::LaunchOutOfResources};
  }
  if (block.volume() > max_threads_per_block(model, kernel)) {
    return LaunchProblem{fmt::format("a block has {} threads, but the kernel's __launch_bounds__ allow {}",
                                     block.volume(), max_threads_per_block(model, kernel))};
  }
  if (const std::optional<Dim3> needed = kernel.info->required_block; needed && *needed != block) {
    return LaunchProblem{
        fmt::format("the kernel requires blocks of {} x {} x {} threads", needed->x, needed->y, needed->z)};
  }
  return std::nullopt;
}

Problem check_shared_memory(const DeviceModel& model, const Kernel& kernel, uint64_t dynamic_bytes) {
  const uint32_t static_bytes = kernel.info->static_shared_bytes;
  const uint32_t allowed = max_dynamic_shared_bytes(model, kernel);
  const uint32_t most = model.shared_bytes_per_block_opt_in;
  const bool device_has_room = static_bytes <= most && dynamic_bytes <= most - static_bytes;
  if (device_has_room && dynamic_bytes <= allowed) return std::nullopt;
  const char* remedy = calling_thread().in_driver_call()
                           ? "cuFuncSetAttribute raises its CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES"
                           : "cudaFuncSetAttribute raises its cudaFuncAttributeMaxDynamicSharedMemorySize";
  const std::string limit =
      device_has_room ? fmt::format("the kernel may have {} dynamic bytes until {}", allowed, remedy)
                      : fmt::format("the {} allows {} in all", model.name, most);
  return LaunchProblem{fmt::format("a block needs {} dynamic and {} static bytes of shared memory, but {}",
                                   dynamic_bytes, static_bytes, limit)};
}

Problem check_cooperative(const DeviceModel& model, const Kernel& kernel, const LaunchShape& shape) {
  if (model.major < 6)
    return LaunchProblem{fmt::format("the {} has no cooperative launch", model.name), Error::NotSupported};
  const uint64_t resident =
      uint64_t{model.multiprocessors} *
      blocks_per_multiprocessor(model, kernel, shape.block.volume(), shape.dynamic_shared_bytes);
  if (shape.grid.volume() <= resident) return std::nullopt;
  return LaunchProblem{fmt::format("the cooperative grid has {} blocks, but the {} holds {} of them at once",
                                   shape.grid.volume(), model.name, resident),
                       Error::CooperativeLaunchTooLarge};
}

Problem check_cluster(const DeviceModel& model, const Kernel& kernel, Dim3 grid,
                      const LaunchAttributes& attributes) {
  const auto problem = [](std::string message) {
    return LaunchProblem{std::move(message), Error::InvalidClusterSize};
  };
  const auto text = [](Dim3 size) { return fmt::format("{} x {} x {}", size.x, size.y, size.z); };
  const std::optional<Dim3> cluster = kernel.cluster_for(attributes);
  const ClusterRules& rules = kernel.info->clusters;
  if (!cluster)
    return rules.must_be_given ? Problem(problem("the kernel needs clusters, but nothing gives their size"))
                               : std::nullopt;
  if (rules.size && *rules.size != *cluster)
    return problem(fmt::format("the kernel is compiled for clusters of {} blocks, but the launch asks for {}",
                               text(*rules.size), text(*cluster)));
  if (cluster->volume() > 1 && model.major < 9)
    return problem(fmt::format("the {} has no clusters", model.name));
  if (std::max({cluster->x, cluster->y, cluster->z}) > kLargestCluster ||
      cluster->volume() - 1 >= kernel.largest_cluster()) {
    return problem(fmt::format("a cluster has {} blocks, but the kernel may have 1 to {}", text(*cluster),
                               kernel.largest_cluster()));
  }
  if (grid / *cluster * *cluster == grid) return std::nullopt;
  return problem(
      fmt::format("the grid of {} blocks cannot be divided into clusters of {}", text(grid), text(*cluster)));
}

uint64_t shared_granule(const DeviceModel& model) { return model.major >= 8 ? 128 : 256; }

}  // namespace

std::optional<Dim3> Kernel::cluster_for(const LaunchAttributes& launch) const {
  if (launch.cluster) return launch.cluster;
  return cluster.volume() != 0 ? cluster : info->clusters.size;
}

uint32_t Kernel::largest_cluster() const {
  const uint32_t largest = allows_large_clusters ? kLargestCluster : kLargestPortableCluster;
  return info->clusters.most_blocks == 0 ? largest : std::min(largest, info->clusters.most_blocks);
}

uint32_t max_dynamic_shared_bytes(const DeviceModel& model, const Kernel& kernel) {
  const uint32_t limit = model.shared_bytes_per_block;
  return kernel.dynamic_shared_limit.value_or(limit - std::min(limit, kernel.info->static_shared_bytes));
}

uint32_t max_threads_per_block(const DeviceModel& model, const Kernel& kernel) {
  const uint32_t bound = kernel.info->max_threads_per_block;
  return std::min(
      {bound == 0 ? UINT32_MAX : bound, model.max_threads_per_block, 32 * warps_with_registers(kernel)});
}

uint32_t blocks_per_multiprocessor(const DeviceModel& model, const Kernel& kernel, uint64_t threads,
                                   uint64_t dynamic_shared_bytes) {
  if (threads > model.max_threads_per_block || dynamic_shared_bytes > max_dynamic_shared_bytes(model, kernel))
    return 0;
  const uint64_t shared = round_up(
      kernel.info->static_shared_bytes + dynamic_shared_bytes + model.reserved_shared_bytes_per_block,
      shared_granule(model));
  return static_cast<uint32_t>(
      std::min({uint64_t{model.max_blocks_per_multiprocessor},
                std::min(model.max_threads_per_multiprocessor, 32 * warps_with_registers(kernel)) /
                    round_up(threads, 32),
                model.shared_bytes_per_multiprocessor / std::max<uint64_t>(shared, 1)}));
}

uint64_t available_dynamic_shared_bytes(const DeviceModel& model, const Kernel& kernel, uint32_t blocks) {
  const uint64_t share =
      model.shared_bytes_per_multiprocessor / blocks / shared_granule(model) * shared_granule(model);
  return std::min<uint64_t>(share - kernel.info->static_shared_bytes,
                            max_dynamic_shared_bytes(model, kernel));
}

std::optional<LaunchProblem> find_launch_problem(const DeviceModel& model, const Kernel& kernel,
                                                 const LaunchShape& shape,
                                                 const LaunchAttributes& attributes) {
  if (Problem problem = check_dimensions("gridDim", shape.grid, model.max_grid, model)) return problem;
  if (Problem problem = check_dimensions("blockDim", shape.block, model.max_block, model)) return problem;
  if (Problem problem = check_threads(model, kernel, shape.block)) return problem;
  if (Problem problem = check_shared_memory(model, kernel, shape.dynamic_shared_bytes)) return problem;
  if (Problem problem = check_cluster(model, kernel, shape.grid, attributes)) return problem;
  return attributes.cooperative ? check_cooperative(model, kernel, shape) : std::nullopt;
}

}  // namespace warpfuzz::device
