// A host function orders work only if the host can have waited for it.
#include <atomic>
#include <functional>
#include <mutex>
#include <semaphore>
#include <thread>

#include "runtime/fixture.hpp"

namespace {

class HostFunction : public RuntimeTest {
 protected:
  ~HostFunction() override { cudaDeviceSynchronize(); }

  void enqueue(cudaStream_t stream, std::function<void()> function) {
    const auto call_once = [](void* data) {
      const std::unique_ptr<std::function<void()>> owned(static_cast<std::function<void()>*>(data));
      (*owned)();
    };
    cudaLaunchHostFunc(stream, call_once, new std::function<void()>(std::move(function)));
  }

  /// One turn of a pipeline, whose next upload comes before the release of its slot. `wait` may make up for
  /// that.
  Kinds refill_early(const std::function<void()>& signal, const std::function<void()>& wait) {
    cudaEvent_t released = event_after(compute);
    kernels::copy(result, slot, kCount, compute);
    cudaStreamWaitEvent(downloads, event_after(compute));
    cudaMemcpyAsync(fetched, result, kBytes, cudaMemcpyDeviceToHost, downloads);
    enqueue(downloads, signal);
    event_after(downloads);
    wait();
    cudaStreamWaitEvent(uploads, released);
    cudaMemcpyAsync(slot, source, kBytes, cudaMemcpyHostToDevice, uploads);
    cudaEventRecord(released, compute);
    cudaDeviceSynchronize();
    return new_kinds();
  }

  int* slot = device_ints();
  int* result = device_ints();
  int* source = pinned_ints();
  int* fetched = pinned_ints();
  cudaStream_t uploads = new_stream();
  cudaStream_t compute = new_stream();
  cudaStream_t downloads = new_stream();
  std::atomic<bool> done = false;
  const std::function<void()> set_done = [this] { done = true; };
};

TEST_F(HostFunction, HidesNoRaceIfNobodyWaitsForIt) {
  EXPECT_EQ(refill_early(set_done, [] {}), Kinds{"stream-race"});
  EXPECT_TRUE(done);
}

TEST_F(HostFunction, OrdersWorkForAHostThatSleeps) {
  std::binary_semaphore fence(0);
  EXPECT_EQ(refill_early([&] { fence.release(); }, [&] { fence.acquire(); }), Kinds{});
}

TEST_F(HostFunction, OrdersWorkForAHostThatSpins) {
  const auto spin = [&] {
    while (!done) continue;
  };
  EXPECT_EQ(refill_early(set_done, spin), Kinds{});
}

TEST_F(HostFunction, OrdersWorkForAHostThatPollsBetweenOtherCalls) {
  int* other = device_ints();
  const auto query = [&] {
    while (!done) cudaStreamQuery(uploads);
  };
  const auto keep_busy = [&] {
    while (!done) cudaMemsetAsync(other, 0, kBytes, uploads);
  };
  EXPECT_EQ(refill_early(set_done, query), Kinds{});
  done = false;
  EXPECT_EQ(refill_early(set_done, keep_busy), Kinds{});
}

TEST_F(HostFunction, OrdersWorkThroughAnotherThread) {
  std::binary_semaphore fence(0);
  std::thread consumer([&] { fence.acquire(); });
  EXPECT_EQ(refill_early([&] { fence.release(); }, [&] { consumer.join(); }), Kinds{});
}

TEST_F(HostFunction, TheHostMayReadADownloadOnlyAfterTheSignal) {
  for (const bool waits : {true, false}) {
    done = false;
    kernels::fill(result, kCount, 5, downloads);
    cudaMemcpyAsync(fetched, result, kBytes, cudaMemcpyDeviceToHost, downloads);
    enqueue(downloads, set_done);
    while (waits && !done) std::this_thread::yield();
    EXPECT_EQ(*static_cast<volatile int*>(fetched), 5);
    cudaDeviceSynchronize();
    EXPECT_EQ(new_kinds(), waits ? Kinds{} : Kinds{"stream-race"});
  }
}

TEST_F(HostFunction, WorkThatFollowsItSeesWhatItWrote) {
  cudaStream_t blocking = new_stream(cudaStreamDefault);
  const auto uploaded = [&](cudaStream_t stream) {
    cudaMemcpyAsync(slot, source, kBytes, cudaMemcpyHostToDevice, stream);
    cudaDeviceSynchronize();
    return download(slot, 1).at(0);
  };
  enqueue(uploads, [&] { source[0] = 1; });
  enqueue(uploads, [&] { source[0] *= 7; });
  EXPECT_EQ(uploaded(uploads), 7);
  enqueue(compute, [&] { source[0] = 2; });
  cudaStreamWaitEvent(uploads, event_after(compute));
  EXPECT_EQ(uploaded(uploads), 2);
  enqueue(blocking, [&] { source[0] = 3; });
  EXPECT_EQ(uploaded(nullptr), 3);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(HostFunction, AtTheEndOfAGraphItOrdersWorkOnlyForAHostThatWaits) {
  for (const bool waits : {true, false}) {
    std::binary_semaphore fence(0);
    launch_captured(compute, 1, [&] {
      kernels::fill(slot, kCount, 1, compute);
      enqueue(compute, [&] { fence.release(); });
    });
    if (waits) fence.acquire();
    kernels::copy(result, slot, kCount, downloads);
    cudaDeviceSynchronize();
    EXPECT_EQ(new_kinds(), waits ? Kinds{} : Kinds{"stream-race"});
  }
}

TEST_F(HostFunction, InOneBranchOfAGraphItHidesNoRaceWithAnother) {
  launch_captured(compute, 1, [&] {
    cudaStreamWaitEvent(downloads, event_after(compute));
    kernels::fill(slot, kCount, 1, compute);
    enqueue(compute, [&] { source[0] = 9; });
    cudaMemcpyAsync(fetched, source, kBytes, cudaMemcpyHostToHost, compute);
    kernels::copy(result, slot, kCount, downloads);
    cudaStreamWaitEvent(compute, event_after(downloads));
  });
  cudaDeviceSynchronize();
  EXPECT_EQ(fetched[0], 9);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(HostFunction, ThousandsRunInOrder) {
  int count = 0;
  for (int i = 0; i < 3000; ++i) enqueue(compute, [&count, i] { count += count == i ? 1 : 0; });
  cudaStreamSynchronize(compute);
  EXPECT_EQ(count, 3000);
}

TEST_F(HostFunction, ASlowOneIsNotOvertaken) {
  source[0] = 1;
  enqueue(uploads, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(2500));
    source[0] = 2;
  });
  cudaMemcpyAsync(slot, source, kBytes, cudaMemcpyHostToDevice, uploads);
  cudaDeviceSynchronize();
  EXPECT_EQ(download(slot, 1).at(0), 2);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(HostFunction, EveryKindOfSynchronisationRunsIt) {
  const auto has_run_after = [&](const std::function<void()>& synchronize) {
    done = false;
    enqueue(compute, set_done);
    synchronize();
    return done.load();
  };
  EXPECT_TRUE(has_run_after([&] { cudaStreamSynchronize(compute); }));
  EXPECT_TRUE(has_run_after([&] {
    while (cudaStreamQuery(compute) == cudaErrorNotReady) continue;
  }));
  EXPECT_TRUE(has_run_after([&] { cudaEventSynchronize(event_after(compute)); }));
  EXPECT_TRUE(has_run_after([&] { cudaFree(result); }));
  EXPECT_TRUE(has_run_after([&] { warpfuzz::device::begin_case({}); }));
  EXPECT_TRUE(has_run_after([&] { warpfuzz::device::end_case(); }));
}

TEST_F(HostFunction, HasRunByTheTimeThatAFaultIsReturned) {
  enqueue(downloads, set_done);
  kernels::fill(nullptr, kCount, 1, compute);
  EXPECT_EQ(cudaStreamSynchronize(downloads), cudaErrorIllegalAddress);
  EXPECT_TRUE(done);
  EXPECT_EQ(new_kinds(), Kinds{"out-of-bounds"});
}

TEST_F(HostFunction, MayWaitForTheThreadThatEnqueuedIt) {
  std::binary_semaphore gate(0);
  enqueue(compute, [&] {
    gate.acquire();
    done = true;
  });
  gate.release();
  cudaStreamSynchronize(compute);
  EXPECT_TRUE(done);
}

TEST_F(HostFunction, AGateHoldsBackTheWorkBehindIt) {
  std::binary_semaphore gate(0);
  Values pageable(kCount, 3);
  enqueue(compute, [&] {
    gate.acquire();
    source[0] = 4;
  });
  cudaMemcpyAsync(slot, pageable.data(), kBytes, cudaMemcpyHostToDevice, compute);
  cudaMemcpyAsync(slot, source, sizeof(int), cudaMemcpyHostToDevice, compute);
  pageable[1] = 9;
  for (int i = 0; i < 10; ++i) EXPECT_EQ(cudaStreamQuery(compute), cudaErrorNotReady);
  gate.release();
  cudaStreamSynchronize(compute);
  EXPECT_EQ(download(slot, 2), (Values{4, 3}));
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(HostFunction, MayNeedALockThatIsHeldWhileLaterWorkIsEnqueued) {
  std::mutex pool;
  int returned = 0;
  for (int turn = 0; turn < 20; ++turn) {
    {
      const std::scoped_lock lock(pool);
      kernels::fill(slot, kCount, turn, compute);
    }
    enqueue(compute, [&] {
      const std::scoped_lock lock(pool);
      ++returned;
    });
  }
  cudaStreamSynchronize(compute);
  EXPECT_EQ(returned, 20);
  EXPECT_EQ(new_kinds(), Kinds{});
}

}  // namespace
