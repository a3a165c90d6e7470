#pragma once

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <vector>

#include "device/control.hpp"
#include "runtime/kernels.hpp"

/// Gives each test a fresh device, and collects what the runtime reports.
class RuntimeTest : public testing::Test {
 protected:
  using Kinds = std::vector<std::string_view>;
  using Values = std::vector<int>;
  static constexpr int kCount = 16;
  static constexpr size_t kBytes = kCount * sizeof(int);

  RuntimeTest() { use_device("h100"); }
  ~RuntimeTest() override;

  void use_device(std::string_view model, warpfuzz::CheckSet checks = {}, int gpus = 1);
  /// Those of the findings since the last call, which stay in `findings` until the next.
  Kinds new_kinds();

  /// Zeroed, with nothing pending.
  static int* device_ints(size_t count = kCount);
  static int* pinned_ints(size_t count = kCount);
  static int* managed_ints(size_t count = kCount, unsigned flags = cudaMemAttachGlobal);
  static Values download(const int* data, size_t count = kCount);
  /// A load that the compiler keeps, always by the same instruction.
  static int load(const int* address) { return *static_cast<const volatile int*>(address); }
  static cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking);
  /// Recorded in `stream`.
  static cudaEvent_t event_after(cudaStream_t stream);
  /// Captures what `work` puts into `stream`, and launches it there so many times.
  static void launch_captured(cudaStream_t stream, int times, const std::function<void()>& work);

  std::vector<warpfuzz::Finding> findings;
  std::vector<std::string> refusals;
  std::vector<std::string> tolerated;
  std::string output;

 private:
  std::vector<warpfuzz::Finding> unread_;
};

warpfuzz::CheckSet checks_with(warpfuzz::FindingKind kind, bool on);
