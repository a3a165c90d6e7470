// Faults in the arguments of API calls, each beside its correct twin.
#include <malloc.h>

#include "runtime/fixture.hpp"

namespace {

using testing::EndsWith;
using testing::HasSubstr;
using warpfuzz::FindingKind;
using InvalidLaunch = RuntimeTest;
using BadPointer = RuntimeTest;
using Cases = RuntimeTest;

uint32_t line_of(const warpfuzz::Site& site) { return site.stack.empty() ? 0 : site.stack.front().line; }

TEST_F(InvalidLaunch, IsReportedThoughNobodyAsksForTheError) {
  kernels::nothing(dim3(1, 65535), 1);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::nothing(dim3(1, 65536), 1);
  ASSERT_EQ(new_kinds(), Kinds{"invalid-launch"});
  EXPECT_EQ(findings[0].message, "gridDim.y is 65536, but the h100 allows 1 to 65535");
  EXPECT_EQ(findings[0].kernel, "kernels::do_nothing()");
  EXPECT_THAT(findings[0].sites[0].stack.at(0).function, testing::StartsWith("kernels::nothing("));
  EXPECT_TRUE(warpfuzz::device::case_summary().device_failed);
}

TEST_F(InvalidLaunch, EmptyGridOrBlock) {
  kernels::nothing(0, 32);
  kernels::nothing(1, dim3(32, 0));
  EXPECT_EQ(new_kinds(), (Kinds{"invalid-launch", "invalid-launch"}));
}

TEST_F(InvalidLaunch, LaunchBounds) {
  kernels::bounded_to_128(128);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::bounded_to_128(129);
  ASSERT_EQ(new_kinds(), Kinds{"invalid-launch"});
  EXPECT_THAT(findings[0].message, HasSubstr("__launch_bounds__ allow 128"));
}

TEST_F(InvalidLaunch, LargeSharedMemoryNeedsTheKernelsOwnOptIn) {
  cudaFuncSetAttribute(kernels::fill_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 100'000);
  kernels::nothing(1, 1, 100'000);
  ASSERT_EQ(new_kinds(), Kinds{"invalid-launch"});
  EXPECT_THAT(findings[0].message, HasSubstr("cudaFuncAttributeMaxDynamicSharedMemorySize"));
  cudaFuncSetAttribute(kernels::nothing_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 100'000);
  kernels::nothing(1, 1, 100'000);
  EXPECT_EQ(new_kinds(), Kinds{});

  use_device("t4");
  cudaFuncSetAttribute(kernels::nothing_kernel(), cudaFuncAttributeMaxDynamicSharedMemorySize, 100'000);
  kernels::nothing(1, 1, 100'000);
  ASSERT_EQ(new_kinds(), Kinds{"invalid-launch"});
  EXPECT_THAT(findings[0].message, HasSubstr("the t4 allows 65536"));
}

TEST_F(InvalidLaunch, ACooperativeGridMustBeResident) {
  use_device("t4");
  cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative};
  cooperative.val.cooperative = 1;
  cudaLaunchConfig_t config = {.gridDim = 40, .blockDim = 1024, .attrs = &cooperative, .numAttrs = 1};
  EXPECT_EQ(cudaLaunchKernelExC(&config, kernels::nothing_kernel(), nullptr), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{});
  config.gridDim = 41;
  EXPECT_EQ(cudaLaunchKernelExC(&config, kernels::nothing_kernel(), nullptr),
            cudaErrorCooperativeLaunchTooLarge);
  EXPECT_EQ(new_kinds(), Kinds{"invalid-launch"});
}

TEST_F(InvalidLaunch, ADestroyedStream) {
  cudaStream_t stream = new_stream();
  kernels::nothing(1, 1, 0, stream);
  cudaStreamDestroy(stream);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::nothing(1, 1, 0, stream);
  EXPECT_EQ(new_kinds(), Kinds{"invalid-launch"});
}

TEST_F(InvalidLaunch, TurnedOffItIsOnlyAnErrorCode) {
  use_device("h100", checks_with(FindingKind::InvalidLaunch, false));
  kernels::nothing(0, 1);
  EXPECT_NE(cudaGetLastError(), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(BadPointer, ACopyPastTheEndNamesTheCallAndTheAllocation) {
  Values host(kCount + 1);
  void* data = nullptr;
  const uint32_t first_line = __LINE__;
  cudaMalloc(&data, kBytes);
  cudaMemcpy(data, host.data(), kBytes, cudaMemcpyHostToDevice);
  cudaMemcpy(data, host.data(), kBytes + 1, cudaMemcpyHostToDevice);
  ASSERT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  EXPECT_EQ(findings[0].message,
            "cudaMemcpy writes 65 bytes at offset 0 of the 64-byte allocation from cudaMalloc");
  EXPECT_THAT(findings[0].sites.at(0).stack.at(0).file, EndsWith("findings_test.cpp"));
  EXPECT_EQ(line_of(findings[0].sites.at(0)), first_line + 3);
  EXPECT_EQ(line_of(findings[0].sites.at(1)), first_line + 1);
}

TEST_F(BadPointer, AllocationsThroughOneHelperKeepTheirOwnCallers) {
  for (int round = 0; round < 2; ++round) {
    warpfuzz::device::begin_case({});
    const uint32_t first_line = __LINE__;
    int* first = device_ints();
    int* second = device_ints();
    cudaMemset(first - 1, 0, 4);
    cudaMemset(second + kCount, 0, 4);
    ASSERT_EQ(new_kinds(), (Kinds{"out-of-bounds", "out-of-bounds"}));
    EXPECT_THAT(findings[0].message, HasSubstr("at offset -4"));
    EXPECT_EQ(findings[0].sites.at(1).stack.at(1).line, first_line + 1);
    EXPECT_EQ(findings[1].sites.at(1).stack.at(1).line, first_line + 2);
  }
}

TEST_F(BadPointer, TheLastRowNeedsOnlyItsWidth) {
  int* data = device_ints();
  cudaMemset2D(data, 24, 0, 16, 3);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemset2D(data, 24, 0, 17, 3);
  cudaMemset2D(data, size_t{1} << 63, 0, 4, 3);
  EXPECT_EQ(new_kinds(), (Kinds{"out-of-bounds", "out-of-bounds"}));
}

TEST_F(BadPointer, PinnedMemorySymbolsNullAndSwappedSides) {
  int* device = device_ints(2 * size_t{kCount});
  Values host(kCount);
  cudaMemcpy(pinned_ints(), device, kBytes + 4, cudaMemcpyDeviceToHost);
  cudaMemcpyToSymbol(kernels::table_symbol(), host.data(), 4, 16);
  cudaMemcpy(device, nullptr, 4, cudaMemcpyHostToDevice);
  cudaMemcpy(host.data(), device, 4, cudaMemcpyHostToDevice);
  ASSERT_EQ(new_kinds(), Kinds(4, "out-of-bounds"));
  EXPECT_THAT(findings[1].message, HasSubstr("table"));
  EXPECT_THAT(findings[2].message, HasSubstr("null"));
  EXPECT_THAT(findings[3].message, HasSubstr("host pointer"));
}

TEST_F(BadPointer, FreedMemory) {
  int* data = device_ints();
  cudaFree(data + 1);
  EXPECT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  cudaFree(data);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemset(data, 0, 4);
  cudaFree(data);
  ASSERT_EQ(new_kinds(), (Kinds{"use-after-free", "use-after-free"}));
  EXPECT_THAT(findings[1].message, HasSubstr("a second time"));
  EXPECT_EQ(findings[1].sites.at(2).role, "freed");
}

TEST_F(BadPointer, TheHostTouchesFreedPinnedMemory) {
  volatile int* pinned = pinned_ints();
  pinned[1] = 1;
  cudaFreeHost(const_cast<int*>(pinned));
  EXPECT_EQ(new_kinds(), Kinds{});
  pinned[1] = 2;
  ASSERT_EQ(new_kinds(), Kinds{"use-after-free"});
  EXPECT_EQ(line_of(findings[0].sites[0]), __LINE__ - 2);
}

TEST_F(Cases, ALoopWithOneFaultGivesOneFindingInEachCase) {
  int* data = device_ints();
  for (int round = 0; round < 2; ++round) {
    warpfuzz::device::begin_case({});
    for (int i = 1; i < 100; ++i) cudaMemset(data + i, 0, kBytes);
    EXPECT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  }
}

TEST_F(Cases, LeaksAreReportedOnlyOnRequest) {
  device_ints();
  warpfuzz::device::end_case();
  EXPECT_EQ(new_kinds(), Kinds{});
  use_device("h100", checks_with(FindingKind::Leak, true));
  cudaFree(device_ints());
  pinned_ints();
  warpfuzz::device::end_case();
  ASSERT_EQ(new_kinds(), Kinds{"leak"});
  EXPECT_THAT(findings[0].message, HasSubstr("cudaMallocHost"));
  warpfuzz::device::begin_case({});
  warpfuzz::device::end_case();
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Cases, AFindingInALibrarysKernelShowsItsLaunch) {
  kernels::trap_in_library();
  ASSERT_EQ(new_kinds(), Kinds{"device-assert"});
  EXPECT_EQ(findings.back().sites.back().role, "launch");
  EXPECT_THAT(
      findings.back().sites.back().stack,
      testing::Contains(testing::Field(&warpfuzz::SourceFrame::function, HasSubstr("ShowsItsLaunch"))));
  warpfuzz::device::begin_case({});
  kernels::trap();
  ASSERT_EQ(new_kinds(), Kinds{"device-assert"});
  EXPECT_EQ(findings.back().sites.size(), 1);
}

TEST_F(Cases, NothingGrowsFromCaseToCase) {
  const auto heap_after = [](int cases) {
    for (int i = 0; i < cases; ++i) {
      warpfuzz::device::begin_case({});
      int* device = device_ints();
      int* pinned = pinned_ints();
      cudaStream_t stream = new_stream(cudaStreamDefault);
      kernels::fill(device, kCount, i, stream);
      cudaMemcpyAsync(pinned, device, kBytes, cudaMemcpyDeviceToHost, stream);
      cudaEventDestroy(event_after(stream));
      cudaStreamDestroy(stream);
      cudaFreeHost(pinned);
      cudaFree(device);
      warpfuzz::device::end_case();
    }
    return mallinfo2().uordblks;
  };
  const size_t warm = heap_after(100);
  EXPECT_LT(heap_after(2000), warm + 8000);
}

}  // namespace
