// This is a user's GoogleTest suite with a death test, which `run` is given.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "kernels.hpp"

namespace {

void launch_and_abort() {
  void* x = nullptr;
  cudaMalloc(&x, sizeof(int));
  launch::put(static_cast<int*>(x), 0);
  cudaDeviceSynchronize();
  std::abort();
}

TEST(Launcher, DiesAsExpected) { EXPECT_DEATH(launch_and_abort(), ""); }

TEST(Launcher, DiesUnexpectedly) { launch_and_abort(); }

}  // namespace
