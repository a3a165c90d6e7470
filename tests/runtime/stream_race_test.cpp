// Races between streams, each beside its correct twin.
#include <malloc.h>

#include <array>
#include <atomic>
#include <functional>
#include <thread>

#include "runtime/fixture.hpp"

extern "C" cudaError_t cudaMemsetAsync_ptsz(void* to, int value, size_t size, cudaStream_t stream);

namespace {

using testing::AllOf;
using testing::HasSubstr;

class StreamRace : public RuntimeTest {
 protected:
  /// Writes in one stream, calls `between`, and reads in the other.
  bool races(cudaStream_t writer, cudaStream_t reader, const std::function<void()>& between = [] {}) {
    warpfuzz::device::begin_case({});
    kernels::fill(data, kCount, 1, writer);
    between();
    kernels::copy(result, data, kCount, reader);
    const Kinds kinds = new_kinds();
    EXPECT_THAT(kinds, testing::AnyOf(Kinds{}, Kinds{"stream-race"}));
    return !kinds.empty();
  }

  int* data = device_ints();
  int* result = device_ints();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
};

TEST_F(StreamRace, RegisteredBuffersInOnePageAreBothWatched) {
  alignas(256) static std::array<int, 64> page;
  int* const low = page.data();
  int* const high = &page[32];
  for (int* buffer : {low, high}) ASSERT_EQ(cudaHostRegister(buffer, kBytes, 0), cudaSuccess);
  for (const auto& [one, other] : {std::pair(low, high), std::pair(high, low)}) {
    warpfuzz::device::begin_case({});
    kernels::fill_two(one, other, 1, first);
    kernels::fill(other, 1, 2, second);
    EXPECT_EQ(new_kinds(), Kinds{"stream-race"}) << (one == low);
  }
}

TEST_F(StreamRace, AFlagOrdersWhatCameBeforeItsKernelButNotWhatCameAfter) {
  int* const flag = device_ints();
  for (const bool is_before : {true, false}) {
    warpfuzz::device::begin_case({});
    if (is_before) kernels::fill(data + 1, 1, 7, first);
    kernels::publish(data, flag, 1, first);
    if (!is_before) kernels::fill(data + 1, 1, 7, first);
    kernels::consume(result, data + 1, flag, second);
    EXPECT_EQ(new_kinds().size(), is_before ? 0 : 1);
  }
}

TEST_F(StreamRace, NamesBothAccesses) {
  kernels::copy(result, data, kCount, first);
  cudaMemsetAsync(data + 4, 1, 4, second);
  ASSERT_EQ(new_kinds(), Kinds{"stream-race"});
  EXPECT_THAT(findings[0].message,
              AllOf(HasSubstr("a write by cudaMemsetAsync"),
                    HasSubstr("a read by kernel kernels::copy_values"), HasSubstr("byte 16 of")));
  EXPECT_EQ(findings[0].sites.at(1).role, "earlier read");
  EXPECT_THAT(findings[0].sites.at(1).stack.at(0).file, testing::EndsWith("kernels.cu"));
}

TEST_F(StreamRace, InterleavedElementsRaceOnlyWhereTheyMeet) {
  int* wide = device_ints(1000);
  for (int stride = 2; stride <= 6; ++stride) {
    for (int start = 0; start < 7; ++start) {
      warpfuzz::device::begin_case({});
      kernels::fill_strided(wide, 100, 4, 1, first);
      kernels::fill_strided(wide + 1, 100, 4, 1, first);
      kernels::fill_strided(wide + start, 50, stride, 2, second);
      const bool meet = stride != 4 || start % 4 < 2;
      // An odd stride meets both of the earlier launches.
      EXPECT_EQ(new_kinds().size(), meet ? 1 + stride % 2 : 0) << start << " by " << stride;
    }
  }
}

TEST_F(StreamRace, InterleavedStoresOfOneValueAreLetThrough) {
  int* wide = device_ints(300);
  kernels::fill_strided(wide, 100, 3, 1, first);
  kernels::fill_strided(wide, 100, 3, 1, second);
  cudaMemsetAsync(wide + 31, 0, 8, second);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemsetAsync(wide + 31, 0, 9, second);
  ASSERT_EQ(new_kinds(), Kinds{"stream-race"});
  EXPECT_THAT(findings.back().message, HasSubstr("byte 132 of"));
}

TEST_F(StreamRace, TheDefaultStreamRules) {
  cudaStream_t blocking = new_stream(cudaStreamDefault);
  EXPECT_FALSE(races(first, first));
  EXPECT_TRUE(races(first, second));
  EXPECT_TRUE(races(nullptr, first));
  EXPECT_TRUE(races(first, nullptr));
  EXPECT_FALSE(races(nullptr, blocking));
  EXPECT_FALSE(races(blocking, nullptr));
  EXPECT_FALSE(races(cudaStreamPerThread, cudaStreamLegacy));
  EXPECT_TRUE(races(cudaStreamPerThread, blocking));
  EXPECT_FALSE(races(cudaStreamPerThread, blocking, [] { event_after(nullptr); }));
}

TEST_F(StreamRace, PerThreadFunctionsTakeNullForTheThreadsOwnStream) {
  cudaMemsetAsync_ptsz(data, 1, kBytes, nullptr);
  cudaMemsetAsync(data, 2, kBytes, cudaStreamPerThread);
  EXPECT_EQ(new_kinds(), Kinds{});
  std::thread([&] { cudaMemsetAsync_ptsz(data, 3, kBytes, nullptr); }).join();
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(StreamRace, EveryKindOfSynchronisationOrders) {
  int value = 0;
  EXPECT_FALSE(races(first, second, [&] { cudaStreamWaitEvent(second, event_after(first)); }));
  EXPECT_FALSE(races(first, second, [&] { cudaStreamSynchronize(first); }));
  EXPECT_FALSE(races(first, second, [&] { cudaFree(device_ints()); }));
  EXPECT_FALSE(races(first, second, [&] { std::thread(cudaDeviceSynchronize).join(); }));
  EXPECT_FALSE(
      races(first, second, [&] { cudaMemcpyAsync(&value, data, 4, cudaMemcpyDeviceToHost, first); }));
  EXPECT_TRUE(races(first, second, [&] { cudaLaunchHostFunc(first, [](void*) {}, nullptr); }));
  EXPECT_TRUE(races(first, second, [&] { cudaStreamSynchronize(second); }));
  EXPECT_TRUE(races(first, second, [&] { download(result); }));
}

TEST_F(StreamRace, OrderPassesThroughAThirdStream) {
  cudaStream_t third = new_stream();
  EXPECT_FALSE(races(first, second, [&] {
    cudaStreamWaitEvent(third, event_after(first));
    cudaStreamWaitEvent(second, event_after(third));
  }));
}

TEST_F(StreamRace, AWaitBindsToTheRecordBeforeIt) {
  cudaEvent_t event = event_after(first);
  EXPECT_TRUE(races(first, second, [&] {
    cudaStreamWaitEvent(second, event);
    cudaEventRecord(event, first);
  }));
}

TEST_F(StreamRace, ABlockingCopyDoesNotWaitForANonBlockingStream) {
  kernels::fill(data, kCount, 1, first);
  download(data);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(StreamRace, OnlySharedBytesWithAWriteConflict) {
  kernels::fill(data, 7, 1, first);
  kernels::fill(data + 7, 9, 2, second);
  cudaDeviceSynchronize();
  kernels::copy(result, data, 4, first);
  kernels::copy(result + 4, data, 4, second);
  cudaDeviceSynchronize();
  cudaMemset2DAsync(data, 8, 1, 3, 8, first);
  cudaMemset2DAsync(reinterpret_cast<char*>(data) + 3, 8, 2, 5, 8, second);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemsetAsync(reinterpret_cast<char*>(data) + 58, 3, 1, second);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(StreamRace, AtomicsRaceOnlyWithPlainAccesses) {
  kernels::add_atomically(data, first);
  kernels::add_atomically(data, second);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::copy(result, data, 1, second);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(StreamRace, EqualStoresAreLetThrough) {
  kernels::fill(data, kCount, 1, first);
  kernels::fill(data, kCount, 1, second);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::fill(data, kCount, 2, second);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(StreamRace, AKernelMayWaitForAnEarlierOnesFlag) {
  kernels::publish(data, data + 1, 42, first);
  kernels::consume(result, data, data + 1, second);
  cudaDeviceSynchronize();
  EXPECT_EQ(download(result, 1), Values{42});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(StreamRace, StreamOrderedMemoryIsFreedAfterItsUses) {
  for (const bool ordered : {true, false}) {
    void* scratch = nullptr;
    cudaMallocAsync(&scratch, kBytes, first);
    cudaStreamWaitEvent(second, event_after(first));
    kernels::fill(static_cast<int*>(scratch), kCount, 1, second);
    if (ordered) cudaStreamWaitEvent(first, event_after(second));
    cudaFreeAsync(scratch, first);
    EXPECT_EQ(new_kinds(), ordered ? Kinds{} : Kinds{"stream-race"});
  }
}

TEST_F(StreamRace, BranchesOfAGraph) {
  for (const bool fork_first : {false, true}) {
    launch_captured(first, 2, [&] {
      if (fork_first) cudaStreamWaitEvent(second, event_after(first));
      kernels::fill(data, kCount, 1, first);
      if (!fork_first) cudaStreamWaitEvent(second, event_after(first));
      kernels::copy(result, data, 8, second);
      kernels::copy(result + 8, data, 8, first);
      cudaStreamWaitEvent(first, event_after(second));
    });
    EXPECT_EQ(new_kinds(), fork_first ? Kinds{"stream-race"} : Kinds{});
  }
}

TEST_F(StreamRace, AHostFunctionHoldsUpItsStreamButNotOtherThreads) {
  struct Progress {
    std::atomic<bool> entered = false;
    std::atomic<bool> released = false;
    std::atomic<bool> left = false;
  } progress;
  const auto wait_for_release = [](void* argument) {
    auto& shared = *static_cast<Progress*>(argument);
    shared.entered = true;
    while (!shared.released) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    shared.left = true;
  };
  std::thread enqueuer([&] { cudaLaunchHostFunc(first, wait_for_release, &progress); });
  while (!progress.entered) std::this_thread::yield();
  EXPECT_EQ(cudaMemsetAsync(data, 0, 4, second), cudaSuccess);
  progress.released = true;
  cudaStreamSynchronize(first);
  EXPECT_TRUE(progress.left);
  enqueuer.join();
}

TEST_F(StreamRace, AnOldAccessIsRememberedInBoundedMemory) {
  kernels::fill(result, kCount, 1, first);
  const auto heap_after = [&](int operations) {
    for (int i = 0; i < operations; ++i)
      cudaMemsetAsync(data + i % kCount, i, 4, i % 2 == 0 ? first : second);
    return mallinfo2().uordblks;
  };
  const size_t warm = heap_after(1000);
  EXPECT_LT(heap_after(50'000), warm + 50'000);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemsetAsync(result, 0, 4, second);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(StreamRace, CanBeTurnedOff) {
  use_device("h100", checks_with(warpfuzz::FindingKind::StreamRace, false));
  data = device_ints();
  result = device_ints();
  EXPECT_FALSE(races(new_stream(), new_stream()));
}

}  // namespace
