#pragma once

#include <functional>
#include <optional>

#include "backend/gpu/gpu.hpp"
#include "harness/workers/shared_state.hpp"

namespace warpfuzz {

/// What a worker does beyond the ordinary when its back end is a GPU. On the emulator it does nothing.
class GpuWorker {
 public:
  explicit GpuWorker(SharedState& shared) : shared_(shared) {}

  /// For the runtime. After a hang has been sent, the process ends.
  std::optional<gpu::Options> options(std::function<void(const Finding&)> send) const;
  /// Once the runtime is configured, so that a card that cannot be used is no case's fault.
  void open();

  void begin_case(bool timed);
  /// The case has turned out to be large, and gets more time and memory.
  void allow_large_case();

  /// What a fresh case may fill; zero without `--size large`.
  uint64_t large_bytes() const;
  /// The host memory that the driver and its compiler may come to take.
  uint64_t driver_bytes() const;

 private:
  SharedState& shared_;
  gpu::Gpu* gpu_ = nullptr;
};

}  // namespace warpfuzz
