#pragma once

#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "backend/backend.hpp"

// The driver's opaque types.
// NOLINTBEGIN(readability-identifier-naming)
struct CUstream_st {
  std::deque<std::function<void()>> work;
  uint64_t done = 0;

  uint64_t submitted() const { return done + work.size(); }
};

struct CUevent_st {
  CUstream stream = nullptr;
  uint64_t position = 0;
  std::shared_ptr<double> milliseconds = std::make_shared<double>();
};

struct CUfunc_st {
  warpfuzz::KernelId id{};
  int dynamic_shared_bytes = 0;
};

struct CUmod_st {
  warpfuzz::ModuleId id{};
  std::map<std::string, CUfunc_st> functions;
};
// NOLINTEND(readability-identifier-naming)

namespace warpfuzz::testing {

/// The card behind the tests' libcuda.so.1. Work runs on the emulator as late as the driver's rules allow:
/// only when the host waits for it, or for work that must follow it. So a missing wait gives a wrong result.
/// Like hardware, it faults only outside mappings, and says no more than an error code.
class EmulatedCard {
 public:
  static constexpr uint64_t kGranularity = 4096;
  static constexpr uint64_t kTotalBytes = uint64_t{64} << 20;

  EmulatedCard();

  Backend& emulator() { return *emulator_; }
  const DeviceModel& model() const { return model_; }
  /// The fault that has ended the context, if any.
  CUresult error() const { return error_; }

  CUresult submit(CUstream stream, std::function<void()> work);
  CUresult run(CUstream stream, uint64_t until);
  /// Call it from submitted work. The emulator skips a wait for the clock, so a kernel that is to outlast the
  /// watchdog is named in EMULATED_GPU_STALLS, and then never ends.
  void run_kernel(const LaunchRequest& request);
  double now() const { return milliseconds_; }

  /// Lets kernels reach host memory, which stands for the card's too.
  void map(CUdeviceptr base, uint64_t size);
  /// Returns its size.
  uint64_t unmap(CUdeviceptr base);
  bool is_pageable(CUdeviceptr address);
  void copy(CUdeviceptr to, CUdeviceptr from, uint64_t size);

  uint64_t used_bytes = 0;

 private:
  DeviceModel model_;
  std::unique_ptr<Backend> emulator_;
  CUresult error_ = CUDA_SUCCESS;
  double milliseconds_ = 0;
};

}  // namespace warpfuzz::testing
