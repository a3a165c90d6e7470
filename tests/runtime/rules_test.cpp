// What the CUDA headers forbid although a GPU may seem to allow it.
#include "runtime/fixture.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Rules = RuntimeTest;

TEST_F(Rules, ACopyMustNotOverlapItself) {
  int* data = device_ints();
  cudaMemcpy(data + 8, data, 8 * sizeof(int), cudaMemcpyDeviceToDevice);
  cudaMemcpy2D(data + 1, 8, data, 8, 4, 8, cudaMemcpyDeviceToDevice);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemcpy(data + 1, data, 8 * sizeof(int), cudaMemcpyDeviceToDevice);
  ASSERT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  EXPECT_THAT(findings[0].message, HasSubstr("overlap"));
}

TEST_F(Rules, ACopyOntoItselfIsTolerated) {
  for (const bool strict : {false, true}) {
    warpfuzz::CheckSet checks;
    checks.strict = strict;
    use_device("h100", checks);
    int* data = device_ints();
    cudaMemcpy(data, data, kBytes, cudaMemcpyDeviceToDevice);
    EXPECT_EQ(new_kinds(), strict ? Kinds{"out-of-bounds"} : Kinds{});
  }
  EXPECT_THAT(tolerated, ElementsAre("copy-onto-itself"));
}

TEST_F(Rules, TheDevicesHeapIsForKernelsAlone) {
  auto** block = reinterpret_cast<void**>(pinned_ints());
  kernels::allocate_from_heap(block);
  cudaDeviceSynchronize();
  EXPECT_NE(cudaMemset(*block, 0, 4), cudaSuccess);
  ASSERT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  EXPECT_THAT(findings[0].message, HasSubstr("only kernels may use"));
}

TEST_F(Rules, ManagedMemoryThatNothingHasTouchedIsUnset) {
  int* written = managed_ints();
  *written = 0;
  kernels::add_atomically(written, nullptr);
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::add_atomically(managed_ints(), nullptr);
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{"uninitialized-read"});
}

TEST_F(Rules, ABlockMustFitInTheRegisters) {
  int* data = device_ints();
  kernels::keep_many_values(data, 256);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  kernels::keep_many_values(data, 1024);
  EXPECT_EQ(cudaGetLastError(), cudaErrorLaunchOutOfResources);
  ASSERT_EQ(new_kinds(), Kinds{"invalid-launch"});
  EXPECT_THAT(findings[0].message, HasSubstr("registers each"));
}

TEST_F(Rules, AFindingShowsTheArgumentsOfItsLaunch) {
  kernels::fill(device_ints() + 2, kCount, -1);
  ASSERT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  EXPECT_THAT(findings[0].arguments, ElementsAre("offset 8 of the 64-byte allocation from cudaMalloc", "16",
                                                 "-1, or 4294967295 if it is unsigned"));
}

}  // namespace
