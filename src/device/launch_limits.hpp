#pragma once

#include <optional>
#include <string>

#include "backend/backend.hpp"
#include "device/error.hpp"
#include "device/work.hpp"

namespace warpfuzz::device {

/// A kernel, with what `cudaFuncSetAttribute` has set for it.
struct Kernel {
  KernelId id{};
  const KernelInfo* info = nullptr;
  std::optional<uint32_t> dynamic_shared_limit;
  int preferred_carveout = -1;
  Dim3 cluster = {0, 0, 0};
  bool allows_large_clusters = false;
  int cluster_policy = 0;

  /// Gives the size of a launch's clusters, if they have one.
  std::optional<Dim3> cluster_for(const LaunchAttributes& launch) const;
  uint32_t largest_cluster() const;
};

struct LaunchProblem {
  std::string message;
  Error code = Error::InvalidValue;
};

uint32_t max_dynamic_shared_bytes(const DeviceModel& model, const Kernel& kernel);
uint32_t max_threads_per_block(const DeviceModel& model, const Kernel& kernel);

/// How many blocks fit on one multiprocessor. Registers limit that only where machine code has told their
/// count.
uint32_t blocks_per_multiprocessor(const DeviceModel& model, const Kernel& kernel, uint64_t threads,
                                   uint64_t dynamic_shared_bytes);

/// What NVIDIA's runtime offers each of `blocks` on one multiprocessor, which they must fit. It leaves no
/// room for the bytes that the driver reserves.
uint64_t available_dynamic_shared_bytes(const DeviceModel& model, const Kernel& kernel, uint32_t blocks);

/// Why the device refuses a launch, with the error code of CUDA 12.
std::optional<LaunchProblem> find_launch_problem(const DeviceModel& model, const Kernel& kernel,
                                                 const LaunchShape& shape,
                                                 const LaunchAttributes& attributes);

}  // namespace warpfuzz::device
