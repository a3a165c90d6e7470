// Only a documented wait gives order. Each call that gives none stands beside one that does.
#include <thread>

#include "runtime/fixture.hpp"

namespace {

using testing::HasSubstr;

class Waits : public RuntimeTest {
 protected:
  /// What is found if `wait` is all that orders a store in one stream before a load in another.
  Kinds with(const std::function<void()>& wait) {
    warpfuzz::device::begin_case({});
    kernels::fill(data, kCount, 1, first);
    wait();
    kernels::copy(result, data, kCount, second);
    cudaDeviceSynchronize();
    return new_kinds();
  }
  /// The same for an operation in the legacy stream that writes `data`.
  Kinds after(const std::function<void()>& transfer) {
    warpfuzz::device::begin_case({});
    transfer();
    kernels::copy(result, data, kCount, second);
    cudaDeviceSynchronize();
    return new_kinds();
  }

  const Kinds race = {"stream-race"};
  int* data = device_ints();
  int* result = device_ints();
  cudaStream_t first = new_stream();
  cudaStream_t second = new_stream();
};

TEST_F(Waits, AQueryOrdersOnlyIfItSucceeds) {
  // On a busy machine even a first query may come so late that it succeeds.
  for (const bool of_event : {false, true}) {
    auto query = [&, event = cudaEvent_t{}]() mutable {
      if (of_event && event == nullptr) event = event_after(first);
      return of_event ? cudaEventQuery(event) : cudaStreamQuery(first);
    };
    cudaError_t answer = cudaSuccess;
    for (int attempt = 0; attempt < 20 && answer == cudaSuccess; ++attempt) {
      const Kinds kinds = with([&] {
        auto fresh = query;
        answer = fresh();
      });
      EXPECT_EQ(kinds, answer == cudaSuccess ? Kinds{} : race);
    }
    EXPECT_EQ(answer, cudaErrorNotReady);
    EXPECT_EQ(with([again = query]() mutable {
                while (again() == cudaErrorNotReady) continue;
              }),
              Kinds{});
  }
}

TEST_F(Waits, AQueryOfIdleOrOldWorkSucceeds) {
  EXPECT_EQ(cudaStreamQuery(first), cudaSuccess);
  EXPECT_EQ(cudaEventQuery(event_after(first)), cudaSuccess);
  kernels::fill(data, kCount, 1, first);
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  EXPECT_EQ(cudaStreamQuery(first), cudaSuccess);
}

TEST_F(Waits, ElapsedTimeDoesNotWait) {
  float milliseconds = 0;
  cudaError_t answer = cudaSuccess;
  cudaEvent_t start = event_after(first);
  for (int attempt = 0; attempt < 20 && answer == cudaSuccess; ++attempt) {
    const Kinds kinds =
        with([&] { answer = cudaEventElapsedTime(&milliseconds, start, event_after(first)); });
    EXPECT_EQ(kinds, answer == cudaSuccess ? Kinds{} : race);
  }
  EXPECT_EQ(answer, cudaErrorNotReady);
}

TEST_F(Waits, FreeWaitsButNotForPoolMemory) {
  void* pooled = nullptr;
  int* plain = device_ints();
  cudaMallocAsync(&pooled, kBytes, second);
  EXPECT_EQ(with([&] { cudaFree(plain); }), Kinds{});
  EXPECT_EQ(with([&] { cudaFree(pooled); }), race);
}

TEST_F(Waits, FreeRacesWithTheUsersOfPoolMemory) {
  for (const bool waits : {true, false}) {
    void* pooled = nullptr;
    cudaMallocAsync(&pooled, kBytes, first);
    kernels::fill(static_cast<int*>(pooled), kCount, 1, first);
    if (waits) cudaStreamSynchronize(first);
    EXPECT_EQ(cudaFree(pooled), cudaSuccess);
    ASSERT_EQ(new_kinds(), waits ? Kinds{} : race);
  }
  EXPECT_THAT(findings[0].message, HasSubstr("a write by cudaFree is not ordered after"));
}

TEST_F(Waits, AnUploadHasLandedOnlyFromPinnedMemory) {
  const Values pageable(kCount);
  const int* pinned = pinned_ints();
  EXPECT_EQ(after([&] { cudaMemcpy(data, pinned, kBytes, cudaMemcpyHostToDevice); }), Kinds{});
  EXPECT_EQ(after([&] { cudaMemcpy(data, pageable.data(), kBytes, cudaMemcpyHostToDevice); }), race);
}

TEST_F(Waits, AnUploadFromPageableMemoryWaitsForWhatIsBeforeIt) {
  const Values pageable(kCount);
  int* other = device_ints();
  const auto fill_and_upload = [&] {
    kernels::fill(data, kCount, 1);
    cudaMemcpy(other, pageable.data(), kBytes, cudaMemcpyHostToDevice);
  };
  EXPECT_EQ(after(fill_and_upload), Kinds{});
}

TEST_F(Waits, SyncMemopsCompletesSynchronousCallsOnly) {
  const Values pageable(kCount);
  EXPECT_EQ(after([&] { cudaMemset(data, 0, kBytes); }), race);
  ASSERT_EQ(cudaSetDeviceFlags(0x80), cudaSuccess);
  EXPECT_EQ(after([&] { cudaMemset(data, 0, kBytes); }), Kinds{});
  EXPECT_EQ(after([&] { cudaMemcpy(data, pageable.data(), kBytes, cudaMemcpyHostToDevice); }), Kinds{});
  EXPECT_EQ(after([&] { cudaMemsetAsync(data, 0, kBytes); }), race);
}

class GraphLaunches : public Waits {
 protected:
  cudaGraphExec_t capture(const std::function<void()>& work, unsigned long long flags = 0) {
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
    work();
    EXPECT_EQ(cudaStreamEndCapture(first, &graph), cudaSuccess);
    EXPECT_EQ(cudaGraphInstantiate(&executable, graph, flags), cudaSuccess);
    return executable;
  }
  void allocate_and_fill() {
    cudaMallocAsync(reinterpret_cast<void**>(&scratch), kBytes, first);
    kernels::fill(scratch, kCount, 5, first);
  }

  cudaGraph_t graph = nullptr;
  int* scratch = nullptr;
};

TEST_F(GraphLaunches, OfOneExecutableFollowEachOther) {
  cudaGraphExec_t executable = capture([&] {
    kernels::copy(result, data, kCount, first);
    kernels::fill(data, kCount, 2, first);
  });
  cudaGraphLaunch(executable, first);
  cudaGraphLaunch(executable, second);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaGraphExec_t twin = nullptr;
  cudaGraphInstantiate(&twin, graph);
  cudaGraphLaunch(twin, first);
  EXPECT_THAT(new_kinds(), testing::Contains("stream-race"));
}

TEST_F(GraphLaunches, AFreeNodeFreesUntilTheNextLaunch) {
  cudaGraphExec_t executable = capture([&] {
    allocate_and_fill();
    kernels::copy(result, scratch, kCount, first);
    cudaFreeAsync(scratch, first);
  });
  for (int round = 0; round < 2; ++round) EXPECT_EQ(cudaGraphLaunch(executable, first), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::copy(result, scratch, kCount, first);
  EXPECT_EQ(new_kinds(), Kinds{"use-after-free"});
}

TEST_F(GraphLaunches, LikeHopperAnAllocationMustBeFreedBeforeTheNext) {
  cudaGraphExec_t executable = capture([&] { allocate_and_fill(); });
  cudaGraphExec_t twin = nullptr;
  cudaGraph_t clone = nullptr;
  EXPECT_EQ(cudaGraphInstantiate(&twin, graph), cudaErrorNotSupported);
  EXPECT_EQ(cudaGraphClone(&clone, graph), cudaErrorNotSupported);
  EXPECT_EQ(cudaGraphLaunch(executable, first), cudaSuccess);
  EXPECT_EQ(cudaGraphLaunch(executable, first), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeAsync(scratch, first), cudaSuccess);
  EXPECT_EQ(cudaGraphLaunch(executable, first), cudaSuccess);
  executable = capture([&] { allocate_and_fill(); }, cudaGraphInstantiateFlagAutoFreeOnLaunch);
  for (int round = 0; round < 2; ++round) EXPECT_EQ(cudaGraphLaunch(executable, first), cudaSuccess);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
  cudaStreamSynchronize(first);
  EXPECT_EQ(download(scratch, 1), Values{5});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Waits, LikeHopperTheHeapKeepsItsSizeOnceItIsUsed) {
  EXPECT_EQ(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20), cudaSuccess);
  kernels::use_heap();
  EXPECT_EQ(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20), cudaErrorInvalidValue);
}

TEST_F(Waits, TheBufferOfPrintfKeepsItsSizeOnceItIsUsed) {
  EXPECT_EQ(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 16 << 20), cudaSuccess);
  kernels::print(1);
  EXPECT_EQ(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 32 << 20), cudaErrorInvalidValue);
  cudaDeviceReset();
  EXPECT_EQ(cudaDeviceSetLimit(cudaLimitPrintfFifoSize, 32 << 20), cudaSuccess);
}

TEST_F(Waits, EarlierQueriesDoNotMakeAnIgnoredOneSucceed) {
  const auto ask = [&] { cudaStreamQuery(first); };
  for (int round = 0; round < 6; ++round) EXPECT_EQ(with(ask), Kinds{"stream-race"}) << round;
}

}  // namespace
