// Kernels that wait for another stream or for the host.
#include <atomic>
#include <semaphore>
#include <thread>

#include <unistd.h>
#include <csignal>
#include "runtime/fixture.hpp"

namespace {

using testing::HasSubstr;

class Overlap : public RuntimeTest {
 protected:
  void SetUp() override { renew(); }
  void renew() {
    data = device_ints();
    result = device_ints();
    flags = device_ints();
    host_flags = pinned_ints();
    first = new_stream();
    second = new_stream();
  }
  void set_host_flag(int value = 1) const { *static_cast<volatile int*>(host_flags) = value; }

  int* data = nullptr;
  int* result = nullptr;
  int* flags = nullptr;
  int* host_flags = nullptr;
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
};

TEST_F(Overlap, AConsumerMayComeBeforeItsProducer) {
  kernels::consume(result, data, flags, first);
  kernels::copy(result + 1, data, 1, first);
  kernels::publish(data, flags, 42, second);
  EXPECT_EQ(cudaStreamSynchronize(first), cudaSuccess);
  EXPECT_EQ(download(result, 2), (Values{42, 42}));
  EXPECT_EQ(download(data, 1), Values{42});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, WhatAConsumerReadsBeforeItWaitsRaces) {
  kernels::consume_early(result, data, flags, first);
  kernels::publish(data, flags, 42, second);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(Overlap, AFlagOrdersNothingButItsSender) {
  kernels::consume(result, data, flags, first);
  kernels::fill(result, 1, 7, new_stream());
  kernels::publish(data, flags, 42, second);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(Overlap, TwoKernelsTakeTurns) {
  kernels::take_turns(flags, flags + 1, 0, 50, first);
  kernels::take_turns(flags + 1, flags, 1, 50, second);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(download(flags, 2), (Values{50, 50}));
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, TheBranchesOfAGraphOverlap) {
  launch_captured(first, 1, [&] {
    cudaStreamWaitEvent(second, event_after(first));
    kernels::consume(result, data, flags, first);
    kernels::publish(data, flags, 42, second);
    cudaStreamWaitEvent(first, event_after(second));
  });
  EXPECT_EQ(cudaStreamSynchronize(first), cudaSuccess);
  EXPECT_EQ(download(result, 1), Values{42});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, AKernelTakesTurnsWithAHostThatMakesNoCall) {
  kernels::take_turns(host_flags, host_flags + 1, 0, 20, first);
  for (int turn = 1; turn <= 20; ++turn) {
    set_host_flag(turn);
    while (load(host_flags + 1) < turn) std::this_thread::yield();
  }
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, ACopyMayStoreTheFlag) {
  const std::array values = {42, 1};
  kernels::consume(result, data, flags, first);
  cudaMemcpyAsync(data, values.data(), sizeof(int), cudaMemcpyHostToDevice, second);
  cudaMemcpyAsync(flags, &values[1], sizeof(int), cudaMemcpyHostToDevice, second);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(download(result, 1), Values{42});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, AHostFunctionOrAnotherThreadMayStoreTheFlag) {
  kernels::consume(result, data, host_flags, first);
  cudaLaunchHostFunc(second, [](void* flag) { *static_cast<volatile int*>(flag) = 1; }, host_flags);
  EXPECT_EQ(cudaStreamSynchronize(first), cudaSuccess);
  cudaDeviceSynchronize();
  kernels::consume(result, data, flags, first);
  const std::jthread producer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    kernels::publish(data, flags, 42, second);
  });
  EXPECT_EQ(cudaStreamSynchronize(first), cudaSuccess);
  EXPECT_EQ(download(result, 1), Values{42});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, AWaitingKernelIsNotReady) {
  kernels::consume(result, data, host_flags, first);
  cudaEvent_t after = event_after(first);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(cudaEventQuery(after), cudaErrorNotReady);
  set_host_flag();
  EXPECT_EQ(cudaEventQuery(after), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, AWaitWithABoundRunsOut) {
  kernels::fill(result, 1, 7, first);
  kernels::poll_briefly(result, flags, 1'000'000, first);
  EXPECT_EQ(cudaStreamSynchronize(first), cudaSuccess);
  EXPECT_EQ(download(result, 1), Values{0});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, ADeadlockNamesEachKernel) {
  kernels::consume(result, data, flags, first);
  kernels::take_turns(flags + 1, flags, 0, 1, second);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchTimeout);
  ASSERT_EQ(new_kinds(), Kinds{"hang"});
  EXPECT_FALSE(findings[0].unproven);
  EXPECT_THAT(findings[0].message, HasSubstr("kernels::consume_value, kernels::alternate"));
  EXPECT_THAT(findings[0].message, HasSubstr("the host waits in cudaDeviceSynchronize"));
  EXPECT_EQ(findings[0].sites.size(), 2U);
}

TEST_F(Overlap, AProducerBehindItsConsumerIsNamed) {
  kernels::consume(result, data, flags, new_stream(cudaStreamDefault));
  kernels::publish(data, flags, 42, nullptr);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorLaunchTimeout);
  ASSERT_EQ(new_kinds(), Kinds{"hang"});
  EXPECT_THAT(findings[0].message,
              HasSubstr("kernel kernels::publish_value in the legacy default stream cannot start"));
}

TEST_F(Overlap, AHostThatWaitsBeforeItStoresTheFlagIsNamed) {
  std::binary_semaphore done(0);
  const std::jthread idle([&] { done.acquire(); });
  kernels::consume(result, data, host_flags, first);
  EXPECT_EQ(cudaFree(flags), cudaErrorLaunchTimeout);
  done.release();
  ASSERT_EQ(new_kinds(), Kinds{"hang"});
  EXPECT_THAT(findings[0].message, HasSubstr("cudaFree"));
}

TEST_F(Overlap, AConsumerThatFillsTheDeviceLeavesNoRoomForItsProducer) {
  for (const unsigned blocks : {9, 10}) {
    use_device("gtx750ti");
    renew();
    kernels::wait_in_blocks(flags, blocks, 1024, first);
    kernels::publish(data, flags, 42, second);
    cudaDeviceSynchronize();
    ASSERT_EQ(new_kinds(), blocks == 9 ? Kinds{} : Kinds{"hang"});
  }
  EXPECT_THAT(findings[0].message, HasSubstr("a waiting kernel fills the device"));
}

TEST_F(Overlap, AKernelThatStillWaitsAtTheEndOfTheCaseHangs) {
  kernels::consume(result, data, host_flags, first);
  EXPECT_TRUE(warpfuzz::device::end_case().device_failed);
  EXPECT_EQ(new_kinds(), Kinds{"hang"});
  warpfuzz::device::begin_case({});
  kernels::fill(result, 1, 3, nullptr);
  EXPECT_EQ(download(result, 1), Values{3});
}

TEST_F(Overlap, AFaultElsewhereEndsAWaitingKernel) {
  kernels::consume(result, data, flags, first);
  kernels::fill(nullptr, 1, 1, second);
  EXPECT_EQ(cudaStreamSynchronize(first), cudaErrorIllegalAddress);
  EXPECT_EQ(new_kinds(), Kinds{"out-of-bounds"});
}

TEST_F(Overlap, MemoryIsFreedOnlyWhenItsStreamGetsThere) {
  void* scratch = nullptr;
  cudaMallocAsync(&scratch, kBytes, first);
  kernels::consume(static_cast<int*>(scratch), data, flags, first);
  kernels::copy(result, static_cast<int*>(scratch), 1, first);
  cudaFreeAsync(scratch, first);
  kernels::publish(data, flags, 42, second);
  cudaDeviceSynchronize();
  EXPECT_EQ(download(result, 1), Values{42});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, WhatTheHostHasPolledForOrdersItsLaterWork) {
  *host_flags = 0;
  kernels::publish(data, host_flags, 42, first);
  while (load(host_flags) == 0) continue;
  kernels::copy(result, data, 1, second);
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, APollTellsNothingOfAnotherStream) {
  int* downloaded = pinned_ints(4096);
  const int* source = device_ints(4096);
  kernels::publish(data, host_flags, 42, first);
  cudaMemcpyAsync(downloaded, source, 4096 * sizeof(int), cudaMemcpyDeviceToHost, second);
  kernels::publish(result, host_flags + 8, 42, second);
  while (load(host_flags) == 0) continue;
  load(downloaded);
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(Overlap, OneLookAtAFlagIsNoMistake) {
  kernels::publish(data, host_flags, 42, first);
  if (load(host_flags) == 0) cudaStreamSynchronize(first);
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, AMemsetOfAWordMayBeAFlagThatIsSetInTime) {
  cudaMemsetAsync(data, 1, kBytes, first);
  cudaMemsetAsync(flags, 1, sizeof(int), first);
  kernels::consume(result, data, flags, second);
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, AKernelThatConversesIsCounted) {
  kernels::take_turns(flags, flags + 1, 0, 5, first);
  kernels::take_turns(flags + 1, flags, 1, 5, second);
  cudaDeviceSynchronize();
  EXPECT_THAT(tolerated, testing::Contains("conversing-kernel"));
}

TEST_F(Overlap, ASignalHandlerMayStoreTheFlag) {
  static volatile int* flag = nullptr;
  flag = host_flags;
  std::signal(SIGALRM, [](int) { *flag = 1; });
  kernels::consume(result, data, host_flags, first);
  ualarm(100'000, 0);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  std::signal(SIGALRM, SIG_DFL);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Overlap, ADeviceWaitLeavesOutWorkThatComesLater) {
  kernels::consume(result, data, host_flags, first);
  const std::jthread other([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    kernels::consume(result + 1, data, host_flags + 1, second);
    set_host_flag();
  });
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  *static_cast<volatile int*>(host_flags + 1) = 1;
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
}

TEST_F(Overlap, WorkBehindAWaitingKernelIsCheckedAndReusesPoolMemory) {
  kernels::consume(result, data, host_flags, first);
  for (int round = 0; round < 200; ++round) {
    void* block = nullptr;
    ASSERT_EQ(cudaMallocAsync(&block, size_t{1} << 30, first), cudaSuccess);
    cudaFreeAsync(block, first);
  }
  EXPECT_EQ(cudaMemsetAsync(data, 0, kBytes + 1, first), cudaErrorInvalidValue);
  set_host_flag();
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{"out-of-bounds"});
}

}  // namespace
