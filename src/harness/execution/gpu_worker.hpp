#pragma once

#include <functional>
#include <optional>

#include "backend/gpu/gpu.hpp"
#include "harness/workers/shared_state.hpp"

namespace warpfuzz {

/// `GpuWorker` does the extra work of a worker whose back end is a GPU. On the emulator it does nothing.
class GpuWorker {
 public:
  explicit GpuWorker(SharedState& shared) : shared_(shared) {}

  /// Returns the GPU's options for the runtime. After a hang has gone to `send`, the process ends.
  std::optional<gpu::Options> options(std::function<void(const Finding&)> send) const;
  /// Once the runtime is configured, so that a card that cannot be used is no case's fault.
  void open();

  void begin_case() { shared_.large_case = false; }
  /// The case has turned out to be large, and gets more time and memory.
  void allow_large_case();

  /// Returns how many bytes a fresh case may fill, which is zero without `--size large`.
  uint64_t large_bytes() const;
  /// Returns the host memory that the driver and its compiler may come to take.
  uint64_t driver_bytes() const;

 private:
  SharedState& shared_;
  const Capabilities* card_ = nullptr;
};

}  // namespace warpfuzz
