#include "include/warpfuzz/sub_allocations.hpp"

#include "runtime/fixture.hpp"

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using warpfuzz::Contents;
using warpfuzz::mark_sub_allocation;
using warpfuzz::pool_pointer;
using warpfuzz::release_sub_allocation;
using warpfuzz::device::first_unset;

/// Two neighbours in the middle of one page.
class SubAllocations : public RuntimeTest {
 protected:
  static constexpr int kPoolCount = 4096;

  void expect_finding(std::string_view kind, const std::string& message) {
    ASSERT_THAT(new_kinds(), ElementsAre(kind));
    EXPECT_THAT(findings[0].message, HasSubstr(message));
    warpfuzz::device::begin_case({});
  }

  int* pool = device_ints(kPoolCount);
  int* a = mark_sub_allocation(pool + 4, kBytes, "a");
  int* b = mark_sub_allocation(pool + 4 + kCount, kBytes, "b");
};

TEST_F(SubAllocations, ShareTheirBytesAndAlignmentWithThePool) {
  kernels::fill(a, kCount, 7);
  cudaMemcpy(b, a, kBytes, cudaMemcpyDeviceToDevice);
  EXPECT_THAT(download(pool + 4, size_t{2} * kCount), Each(7));
  kernels::fill(pool, 64, 9);
  EXPECT_THAT(download(b), Each(9));
  EXPECT_EQ(pool_pointer(b + 3), pool + 4 + kCount + 3);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(a) % 4096, 16U);
  EXPECT_THAT(new_kinds(), IsEmpty());
}

TEST_F(SubAllocations, AnOverrunIntoANeighbourIsOutOfBounds) {
  kernels::fill(a, kCount + 1, 7);
  expect_finding("out-of-bounds",
                 "offset 64 of the 64-byte allocation 'a' from mark_sub_allocation, just past");
  ASSERT_EQ(findings[0].sites.size(), 2U);
  EXPECT_THAT(findings[0].sites[1].stack.at(0).file, EndsWith("sub_allocations_test.cpp"));
  kernels::fill(b - 1, kCount, 7);
  expect_finding("out-of-bounds", "'b' from mark_sub_allocation, 4 bytes before the start");
  cudaMemset(a, 0, kBytes + 1);
  expect_finding("out-of-bounds", "cudaMemset writes 65 bytes at offset 0 of the 64-byte allocation 'a'");
}

TEST_F(SubAllocations, MaySpanPagesOrBeEmpty) {
  int* wide = mark_sub_allocation(pool + 1000, 200 * sizeof(int));
  int* empty = mark_sub_allocation(pool + 1100, 0);
  kernels::fill(wide, 200, 3);
  EXPECT_THAT(download(wide, 200), Each(3));
  kernels::fill(wide + 100, 101, 3);
  expect_finding("out-of-bounds", "offset 800 of the 800-byte");
  kernels::fill(empty, 1, 3);
  expect_finding("out-of-bounds", "0-byte");
  EXPECT_EQ(release_sub_allocation(empty), pool + 1100);
  EXPECT_THAT(download(wide, 200), Each(3));
}

TEST_F(SubAllocations, StartUnsetUnlessTheirContentsAreKept) {
  EXPECT_EQ(first_unset(pool, kPoolCount * sizeof(int)), 16U);
  EXPECT_EQ(first_unset(pool + 4 + kCount + kCount, kBytes), std::nullopt);
  kernels::fill(a, 3, 7);
  EXPECT_EQ(first_unset(a, kBytes), 12U);
  EXPECT_THAT(download(mark_sub_allocation(pool + 100, kBytes, "kept", Contents::Kept)), Each(0));
}

TEST_F(SubAllocations, AHugeOneInAFilledPoolCostsLittle) {
  constexpr size_t kHalf = size_t{1} << 30;
  int* huge = device_ints(2 * kHalf);
  int* part = mark_sub_allocation(huge + 1, kHalf * sizeof(int));
  EXPECT_EQ(first_unset(part + kHalf / 2, kBytes), 0U);
  EXPECT_THAT(download(huge + kHalf + 1), Each(0));
  EXPECT_LT(warpfuzz::device::end_case().touched_bytes, 1U << 20);
}

TEST_F(SubAllocations, AUseAfterReleaseIsFoundThoughTheBytesHaveANewTenant) {
  int* next = mark_sub_allocation(release_sub_allocation(a), kBytes, "next");
  EXPECT_EQ(pool_pointer(next), pool + 4);
  kernels::fill(next, kCount, 1);
  kernels::fill(a, kCount, 2);
  expect_finding("use-after-free", "'a'");
}

TEST_F(SubAllocations, MarkingOverOlderOnesReleasesJustThose) {
  int* over = mark_sub_allocation(pool, 20);
  kernels::fill(b, kCount, 1);
  kernels::fill(over, 5, 1);
  EXPECT_EQ(release_sub_allocation(a), pool + 4);
  EXPECT_THAT(new_kinds(), IsEmpty());
  mark_sub_allocation(pool + 4 + kCount + kCount - 1, 4);
  kernels::fill(b, 1, 1);
  expect_finding("use-after-free", "'b'");
}

TEST_F(SubAllocations, NestAndEndWithWhatHoldsThem) {
  int* inner = mark_sub_allocation(a + 2, 8, "inner");
  kernels::fill(inner, 2, 5);
  EXPECT_THAT(download(pool + 6, 2), Each(5));
  EXPECT_EQ(pool_pointer(inner), a + 2);
  kernels::fill(inner, 3, 5);
  expect_finding("out-of-bounds", "'inner'");
  release_sub_allocation(a);
  kernels::fill(inner, 1, 5);
  expect_finding("use-after-free", "'inner'");
  cudaFree(pool);
  EXPECT_EQ(release_sub_allocation(b), pool + 4 + kCount);
  kernels::fill(b, 1, 5);
  expect_finding("use-after-free", "'b'");
}

TEST_F(SubAllocations, MisuseIsReported) {
  EXPECT_EQ(mark_sub_allocation(pool + kPoolCount - 1, 8), pool + kPoolCount - 1);
  expect_finding("out-of-bounds", "mark_sub_allocation marks 8 bytes at offset 16380");
  release_sub_allocation(a + 1);
  expect_finding("out-of-bounds", "byte 4 of");
  cudaFree(a);
  expect_finding("out-of-bounds", "cannot free");
  release_sub_allocation(a);
  release_sub_allocation(a);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  expect_finding("use-after-free", "a second time");
}

TEST_F(SubAllocations, OtherPointersStayAsTheyAre) {
  for (int* pointer : {pinned_ints(), managed_ints(), static_cast<int*>(nullptr)}) {
    EXPECT_EQ(mark_sub_allocation(pointer, 4), pointer);
    EXPECT_EQ(release_sub_allocation(pointer), pointer);
  }
  EXPECT_EQ(release_sub_allocation(pool), pool);
  EXPECT_THAT(new_kinds(), IsEmpty());
}

TEST_F(SubAllocations, ReuseInAnotherStreamRaces) {
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
  kernels::fill(a, kCount, 1, first);
  cudaMemsetAsync(b, 2, kBytes, second);
  int* in_order = mark_sub_allocation(release_sub_allocation(a), kBytes);
  cudaMemsetAsync(in_order, 3, kBytes, first);
  EXPECT_THAT(new_kinds(), IsEmpty());
  kernels::fill(mark_sub_allocation(release_sub_allocation(b), kBytes), kCount, 4, first);
  expect_finding("stream-race", "byte 80 of");
}

TEST_F(SubAllocations, AHostFunctionMayRelease) {
  cudaLaunchHostFunc(new_stream(), [](void* part) { release_sub_allocation(part); }, a);
  cudaDeviceSynchronize();
  kernels::fill(a, 1, 5);
  expect_finding("use-after-free", "'a'");
}

TEST_F(SubAllocations, OneReleasedDuringACaptureServesItsGraph) {
  cudaStream_t stream = new_stream();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  kernels::fill(a, kCount, 6, stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  kernels::copy(b, a, kCount, stream);
  kernels::fill(mark_sub_allocation(release_sub_allocation(a), kBytes), kCount, 8, stream);
  ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, stream);
  cudaStreamSynchronize(stream);
  EXPECT_THAT(download(b), Each(6));
  EXPECT_THAT(download(pool + 4), Each(8));
  EXPECT_THAT(new_kinds(), IsEmpty());
}

}  // namespace
