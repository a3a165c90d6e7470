// Several devices, and what each may use of another's.
#include <thread>

#include "runtime/fixture.hpp"

namespace {

using testing::HasSubstr;

class Devices : public RuntimeTest {
 protected:
  Devices() {
    use_device("h100", {}, 3);
    for (const int device : {2, 1, 0}) {
      cudaSetDevice(device);
      data.at(device) = device_ints();
      streams.at(device) = new_stream();
    }
  }

  template <class Work>
  static void on(int device, const Work& work) {
    cudaSetDevice(device);
    work();
    cudaSetDevice(0);
  }
  static int current() {
    int device = -1;
    cudaGetDevice(&device);
    return device;
  }

  std::array<int*, 3> data = {};
  std::array<cudaStream_t, 3> streams = {};
};

TEST_F(Devices, EachThreadHasItsOwnCurrentDevice) {
  int count = 0;
  cudaGetDeviceCount(&count);
  EXPECT_EQ(count, 3);
  EXPECT_EQ(cudaSetDevice(2), cudaSuccess);
  EXPECT_EQ(cudaSetDevice(3), cudaErrorInvalidDevice);
  EXPECT_EQ(current(), 2);
  std::thread([] { EXPECT_EQ(current(), 0); }).join();
}

TEST_F(Devices, MemoryAndBusesTellTheirDevice) {
  cudaPointerAttributes attributes = {};
  cudaPointerGetAttributes(&attributes, data[2]);
  EXPECT_EQ(attributes.device, 2);
  std::array<char, 16> bus = {};
  int found = -1;
  cudaDeviceGetPCIBusId(bus.data(), bus.size(), 1);
  EXPECT_EQ(cudaDeviceGetByPCIBusId(&found, bus.data()), cudaSuccess);
  EXPECT_EQ(found, 1);
  std::array<size_t, 2> free_bytes = {};
  device_ints(1000);
  cudaMemGetInfo(free_bytes.data(), nullptr);
  on(1, [&] { cudaMemGetInfo(&free_bytes[1], nullptr); });
  EXPECT_EQ(free_bytes[1] - free_bytes[0], 1000 * sizeof(int));
}

TEST_F(Devices, AKernelNeedsPeerAccessToAnothersMemory) {
  EXPECT_EQ(cudaDeviceEnablePeerAccess(1, 0), cudaSuccess);
  EXPECT_EQ(cudaDeviceEnablePeerAccess(1, 0), cudaErrorPeerAccessAlreadyEnabled);
  kernels::fill(data[1], kCount, 5);
  EXPECT_EQ(download(data[1], 1), Values{5});
  EXPECT_EQ(new_kinds(), Kinds{});
  on(1, [&] { kernels::fill(data[0], kCount, 5); });
  ASSERT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  EXPECT_THAT(findings[0].message, HasSubstr("is on device 0; the kernel runs on device 1"));
  warpfuzz::device::begin_case({});
  EXPECT_EQ(cudaDeviceDisablePeerAccess(1), cudaSuccess);
  kernels::fill(data[1], kCount, 5);
  EXPECT_EQ(new_kinds(), Kinds{"out-of-bounds"});
}

TEST_F(Devices, APoolNeedsAGrantOfItsOwn) {
  void* block = nullptr;
  cudaMemPool_t pool = nullptr;
  cudaDeviceEnablePeerAccess(1, 0);
  cudaMallocAsync(&block, kBytes, streams[1]);
  cudaStreamSynchronize(streams[1]);
  kernels::fill(static_cast<int*>(block), kCount, 5);
  EXPECT_EQ(new_kinds(), Kinds{"out-of-bounds"});
  warpfuzz::device::begin_case({});
  const cudaMemAccessDesc grant = {{cudaMemLocationTypeDevice, 0}, cudaMemAccessFlagsProtReadWrite};
  cudaDeviceGetDefaultMemPool(&pool, 1);
  EXPECT_EQ(cudaMemPoolSetAccess(pool, &grant, 1), cudaSuccess);
  kernels::fill(static_cast<int*>(block), kCount, 5);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Devices, PinnedAndManagedMemoryServeAll) {
  for (int* memory : {pinned_ints(), managed_ints()}) {
    on(2, [&] {
      kernels::fill(memory, kCount, 6);
      cudaDeviceSynchronize();
    });
    EXPECT_EQ(memory[0], 6);
  }
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Devices, AnothersStreamTakesCopiesButNoKernelOrEvent) {
  EXPECT_EQ(cudaMemcpyAsync(data[0], data[1], kBytes, cudaMemcpyDeviceToDevice, streams[1]), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::nothing(1, 1, 0, streams[1]);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidResourceHandle);
  ASSERT_EQ(new_kinds(), Kinds{"invalid-launch"});
  EXPECT_THAT(findings[0].message, HasSubstr("the stream belongs to device 1, but the current device is 0"));
  EXPECT_EQ(cudaEventRecord(event_after(streams[0]), streams[1]), cudaErrorInvalidResourceHandle);
  EXPECT_EQ(new_kinds(), Kinds{"invalid-launch"});
}

TEST_F(Devices, NeitherDefaultStreamsNorASynchronisationOrderAnotherDevice) {
  cudaDeviceEnablePeerAccess(1, 0);
  for (const bool waits : {true, false}) {
    cudaEvent_t filled = nullptr;
    on(1, [&] {
      kernels::fill(data[1], kCount, 5);
      filled = event_after(nullptr);
    });
    cudaDeviceSynchronize();
    if (waits) cudaStreamWaitEvent(nullptr, filled);
    kernels::copy(data[0], data[1], kCount);
    cudaDeviceSynchronize();
    ASSERT_EQ(new_kinds(), waits ? Kinds{} : Kinds{"stream-race"});
  }
  EXPECT_THAT(findings[0].message, HasSubstr("the legacy default stream on device 1"));
}

TEST_F(Devices, OnlyASynchronousPeerCopyOrdersBothDevices) {
  for (const bool is_synchronous : {true, false}) {
    on(1, [&] { kernels::fill(data[1], kCount, 5, streams[1]); });
    is_synchronous ? cudaMemcpyPeer(data[2], 2, data[1], 1, kBytes)
                   : cudaMemcpyPeerAsync(data[2], 2, data[1], 1, kBytes, nullptr);
    on(2, [&] { kernels::copy(data[2] + 1, data[2], 1, streams[2]); });
    EXPECT_EQ(new_kinds(), is_synchronous ? Kinds{} : Kinds(2, "stream-race"));
    cudaStreamSynchronize(streams[2]);
  }
}

TEST_F(Devices, AKernelMayWaitForAnotherDevice) {
  cudaDeviceEnablePeerAccess(1, 0);
  kernels::consume(data[0], data[1], data[1] + 1, nullptr);
  on(1, [&] { kernels::publish(data[1], data[1] + 1, 42, nullptr); });
  EXPECT_EQ(download(data[0], 1), Values{42});
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(Devices, EachHasItsOwnVariablesButForManagedOnes) {
  std::array<int, 2> firsts = {};
  kernels::step_variables();
  cudaMemcpyFromSymbol(firsts.data(), kernels::table_symbol(), sizeof(int));
  on(1, [&] {
    cudaMemcpyFromSymbol(&firsts[1], kernels::table_symbol(), sizeof(int));
    kernels::step_variables();
    cudaDeviceSynchronize();
  });
  EXPECT_EQ(firsts, (std::array{11, 1}));
  EXPECT_EQ(kernels::managed_total(), 25);
}

TEST_F(Devices, AResetLeavesTheOthersAlone) {
  on(1, cudaDeviceReset);
  EXPECT_EQ(cudaStreamSynchronize(streams[1]), cudaErrorInvalidResourceHandle);
  kernels::fill(data[0], kCount, 4, streams[0]);
  EXPECT_EQ(cudaStreamSynchronize(streams[0]), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{});
  cudaMemset(data[1], 0, kBytes);
  EXPECT_EQ(new_kinds(), Kinds{"use-after-free"});
}

TEST_F(Devices, AResetDoesNotWaitForTheOthers) {
  int* flag = pinned_ints();
  kernels::consume(data[0], data[0] + 1, flag, streams[0]);
  on(1, [] { EXPECT_EQ(cudaDeviceReset(), cudaSuccess); });
  *static_cast<volatile int*>(flag) = 1;
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(new_kinds(), Kinds{});
}

}  // namespace
