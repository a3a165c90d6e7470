// The host touches pinned or managed memory while work is pending; each fault beside its correct twin.
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "device/checks/faults.hpp"
#include "runtime/fixture.hpp"

namespace {

using testing::HasSubstr;

int load(const int* address) { return *static_cast<const volatile int*>(address); }

class HostAccess : public RuntimeTest {
 protected:
  void upload(const int* from, size_t bytes = kBytes) {
    cudaMemcpyAsync(device, from, bytes, cudaMemcpyHostToDevice, stream);
  }
  void fetch(int* to, size_t bytes = kBytes) {
    cudaMemcpyAsync(to, device, bytes, cudaMemcpyDeviceToHost, stream);
  }

  int* device = device_ints(4096);
  int* pinned = pinned_ints(4096);
  cudaStream_t stream = new_stream();
};

TEST_F(HostAccess, RefillingAPendingSource) {
  upload(pinned);
  pinned[kCount] = load(pinned) + 1;
  cudaStreamSynchronize(stream);
  pinned[3] = 1;
  upload(pinned);
  EXPECT_EQ(new_kinds(), Kinds{});
  pinned[3] = 2;
  cudaStreamSynchronize(stream);
  ASSERT_EQ(new_kinds(), Kinds{"stream-race"});
  EXPECT_THAT(findings[0].message, HasSubstr("the host changed memory while a read by cudaMemcpyAsync"));
}

TEST_F(HostAccess, ARefillIsSeenThoughTheOldBytesComeBack) {
  for (const int value : {1, 2, 1}) {
    pinned[0] = value;
    upload(pinned);
  }
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(HostAccess, APendingSourceIsComparedAtTheEndOfTheCase) {
  upload(pinned);
  pinned[0] = 1;
  warpfuzz::runtime::end_case();
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(HostAccess, PageableMemoryNeverRaces) {
  Values pageable(kCount, 4);
  upload(pageable.data());
  pageable[0] = 5;
  fetch(pageable.data());
  EXPECT_EQ(pageable[0], 4);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(HostAccess, LaterWorkInTheStreamMayOverwriteTheSource) {
  upload(pinned);
  kernels::fill(device, kCount, 8, stream);
  fetch(pinned);
  upload(pinned);
  kernels::fill(pinned, kCount, 9, stream);
  upload(pinned);
  cudaLaunchHostFunc(stream, [](void* data) { ++*static_cast<int*>(data); }, pinned);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(load(pinned), 10);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(HostAccess, ReadingAPendingDestination) {
  kernels::fill(device, kCount, 8, stream);
  fetch(pinned);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(load(pinned + 2), 8);
  EXPECT_EQ(new_kinds(), Kinds{});
  fetch(pinned);
  EXPECT_EQ(load(pinned + 2), 8);
  const uint32_t line = __LINE__ - 1;
  ASSERT_EQ(new_kinds(), Kinds{"stream-race"});
  EXPECT_THAT(findings[0].message, HasSubstr("the host reads byte 8 of the 16384-byte allocation"));
  EXPECT_EQ(findings[0].sites.at(0).stack.at(1).line, line);
  EXPECT_EQ(findings[0].sites.at(1).role, "pending write by cudaMemcpyAsync");
}

TEST_F(HostAccess, TwoSlotsOfOnePageAreToldApart) {
  fetch(pinned);
  cudaEvent_t first_slot_ready = event_after(stream);
  fetch(pinned + kCount);
  cudaEventSynchronize(first_slot_ready);
  for (int i = 0; i < kCount; ++i) pinned[i] = load(pinned + i) + 1;
  EXPECT_EQ(new_kinds(), Kinds{});
  load(pinned + kCount);
  EXPECT_EQ(new_kinds(), warpfuzz::runtime::kCanSingleStep ? Kinds{"stream-race"} : Kinds{});
}

TEST_F(HostAccess, ASystemCallCanUseTheSlotNextToAPendingOne) {
  constexpr size_t kSlot = 1500;
  fetch(pinned + kSlot, (4096 - kSlot) * sizeof(int));
  FILE* file = std::tmpfile();
  EXPECT_EQ(write(fileno(file), pinned, kSlot * sizeof(int)), static_cast<ssize_t>(kSlot * sizeof(int)));
  std::fclose(file);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(HostAccess, RegisteredMemoryIsCompared) {
  Values host(kCount);
  cudaHostRegister(host.data(), kBytes, 0);
  fetch(host.data());
  host[0] = 1;
  cudaHostUnregister(host.data());
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(HostAccess, TheHostMayPollAKernelsFlag) {
  kernels::publish(pinned, pinned + 1, 42, stream);
  EXPECT_EQ(load(pinned + 1), 1);
  EXPECT_EQ(load(pinned), 42);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(HostAccess, WithConcurrentAccessOnlyAKernelsOwnBytesRace) {
  int* managed = managed_ints();
  kernels::fill(managed, 8, 1);
  load(managed_ints());
  EXPECT_EQ(new_kinds(), Kinds{});
  load(managed);
  ASSERT_EQ(new_kinds(), Kinds{"stream-race"});
  EXPECT_THAT(findings[0].message, HasSubstr("by kernel kernels::fill_values in the legacy"));
  EXPECT_THAT(findings[0].memory, HasSubstr("cudaMallocManaged"));
}

TEST_F(HostAccess, OtherFaultsReachTheEarlierHandler) {
  const auto fault_elsewhere = [&] {
    std::signal(SIGSEGV, [](int) { _exit(7); });
    fetch(pinned);
    load(static_cast<int*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)));
  };
  EXPECT_EXIT(fault_elsewhere(), testing::ExitedWithCode(7), "");
}

class ManagedAccess : public RuntimeTest {
 protected:
  ManagedAccess() { use_device("maxwell"); }
};

TEST_F(ManagedAccess, AnyPendingKernelOwnsAllManagedMemory) {
  int* unrelated = managed_ints();
  kernels::nothing(1, 1);
  cudaDeviceSynchronize();
  load(unrelated);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::nothing(1, 1);
  load(unrelated + 1);
  ASSERT_EQ(new_kinds(), Kinds{"managed-access"});
  EXPECT_THAT(findings[0].message, HasSubstr("reads byte 4 of"));
  EXPECT_THAT(findings[0].message, HasSubstr("kernel kernels::do_nothing is pending"));
  EXPECT_EQ(findings[0].kernel, "kernels::do_nothing()");
}

TEST_F(ManagedAccess, EveryStreamMustHaveBeenSynchronised) {
  int* managed = managed_ints();
  cudaStream_t stream = new_stream();
  kernels::nothing(1, 1, 0, new_stream());
  kernels::fill(managed, kCount, 3, stream);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(load(managed), 3);
  EXPECT_EQ(new_kinds(), Kinds{"managed-access"});
}

TEST_F(ManagedAccess, AttachedMemoryFollowsItsOwnStream) {
  int* managed = managed_ints(kCount, cudaMemAttachHost);
  cudaStream_t stream = new_stream();
  kernels::nothing(1, 1, 0, new_stream());
  load(managed);
  cudaStreamAttachMemAsync(stream, managed);
  cudaStreamSynchronize(stream);
  load(managed);
  EXPECT_EQ(new_kinds(), Kinds{});
  kernels::nothing(1, 1, 0, stream);
  load(managed);
  EXPECT_EQ(new_kinds(), Kinds{"managed-access"});
}

TEST_F(ManagedAccess, ManagedVariablesAreOwnedToo) {
  kernels::step_variables();
  EXPECT_EQ(load(&kernels::managed_total()), 15);
  ASSERT_EQ(new_kinds(), Kinds{"managed-access"});
  EXPECT_THAT(findings[0].message, HasSubstr("kernels::total"));
}

TEST_F(ManagedAccess, CanBeTurnedOff) {
  use_device("maxwell", checks_with(warpfuzz::FindingKind::ManagedAccess, false));
  int* managed = managed_ints();
  kernels::nothing(1, 1);
  load(managed);
  EXPECT_EQ(new_kinds(), Kinds{});
}

}  // namespace
