#pragma once

#include <functional>
#include <memory>
#include <string>

#include "backend/backend.hpp"
#include "backend/gpu/settings.hpp"

namespace warpfuzz::gpu {

inline constexpr const char* kDriverFile = "libcuda.so.1";

struct Options {
  Settings settings;
  std::string driver_file = kDriverFile;
  /// The watchdog's finding, on its own thread. Only the end of the process stops a kernel, so it must not
  /// return.
  std::function<void(const Finding&)> on_hang;
  /// Told when the host starts and stops waiting for the driver.
  std::function<void(bool waiting)> on_wait;
  /// If it is set, the watchdog allows a kernel `settings.kernel_timeout` times what this says at its launch.
  std::function<double()> timeout_factor;
};

/// A back end on a real card. Running out of its memory is `MemoryCapExceeded`. An even schedule seed puts
/// allocations at the end of their mappings, and an odd one at the start. Throws a `Refusal` if there is no
/// driver or no such card.
std::unique_ptr<Backend> make_gpu(BackendOptions backend, Options options);

}  // namespace warpfuzz::gpu
