#pragma once

#include <cuda.h>

#include <string>

#include "runtime/fixture.hpp"

#define EXPECT_OK(call) EXPECT_EQ(static_cast<int>(call), 0)

/// Starts each test in the primary context of a fresh device.
class DriverTest : public RuntimeTest {
 protected:
  static constexpr size_t kGranule = size_t{2} << 20;

  DriverTest() { start(); }

  void start();
  static CUcontext create_context(int device = 0, unsigned flags = 0);
  static CUcontext current();

  static std::string path_of(const std::string& image);
  static std::string bytes_of(const std::string& image);
  static CUmodule load(const std::string& bytes = bytes_of("kernels.ptx"));
  static CUfunction kernel(CUmodule module = load(), const char* name = "fill");
  static CUresult fill(CUfunction function, CUdeviceptr data, int value, unsigned threads = kCount,
                       CUstream stream = nullptr);
  /// Whether the kernel does what `fill` in kernels.ptx does.
  static bool fills(CUfunction function);

  static CUdeviceptr allocate(size_t bytes = kBytes);
  static Values read(CUdeviceptr data, size_t count = kCount);

  static CUmemAllocationProp device_memory();
  static CUdeviceptr reserve(size_t granules);
  static CUmemGenericAllocationHandle map_granule(CUdeviceptr address);
  static CUresult set_access(CUdeviceptr address, size_t bytes, CUmemAccess_flags flags);

  CUcontext primary = nullptr;
};
