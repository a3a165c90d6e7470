#pragma once

#include <unordered_map>

#include "device/device.hpp"
#include "device/model/launch_limits.hpp"
#include "device/modules/registry.hpp"

namespace warpfuzz::runtime {

/// Loads registered fat binaries into the back end when they are first used.
class Modules {
 public:
  explicit Modules(Device& device) : device_(device) {}

  ModuleId load(const FatBinary& binary);
  /// Null if `host_stub` is no kernel's.
  Kernel* kernel(const void* host_stub);
  /// The storage of the `__device__`, `__constant__` or `__managed__` variable that host code names by
  /// `symbol`.
  const Allocation& variable(const void* symbol);
  /// Returns variables and kernel attributes to their initial values.
  void reset();

 private:
  struct LoadedKernel {
    const FatBinary* binary;
    Kernel kernel;
  };

  Device& device_;
  std::unordered_map<const FatBinary*, ModuleId> modules_;
  std::unordered_map<const void*, LoadedKernel> kernels_;
};

}  // namespace warpfuzz::runtime
