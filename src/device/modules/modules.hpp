#pragma once

#include <unordered_map>

#include <unordered_set>
#include "device/launch_limits.hpp"
#include "device/modules/registry.hpp"
#include "device/platform.hpp"

namespace warpfuzz::device {

/// Loads registered fat binaries into the back end when they are first used. Each device has its own copy of
/// a module, but they share its `__managed__` variables.
class Modules {
 public:
  explicit Modules(Platform& platform) : platform_(platform), devices_(platform.devices()) {}

  ModuleId load(const FatBinary& binary, int device);
  /// It gives null if `host_stub` is no kernel's.
  Kernel* kernel(const void* host_stub, int device);
  /// The storage of the `__device__`, `__constant__` or `__managed__` variable that host code names by
  /// `symbol`.
  const Allocation& variable(const void* symbol, int device);
  /// Returns variables and kernel attributes to their initial values.
  void reset(int device);
  /// Does so for one binary, on every device.
  void reset(const FatBinary& binary);

 private:
  struct LoadedKernel {
    const FatBinary* binary;
    Kernel kernel;
  };

  struct OfDevice {
    std::unordered_map<const FatBinary*, ModuleId> modules;
    std::unordered_map<const void*, LoadedKernel> kernels;
  };

  Platform& platform_;
  std::vector<OfDevice> devices_;
  std::unordered_set<const FatBinary*> with_managed_homes_;
};

}  // namespace warpfuzz::device
