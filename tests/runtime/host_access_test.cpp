// The host touches pinned or managed memory while work is pending; each fault beside its correct twin.
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include <sys/socket.h>
#include <sys/syscall.h>
#include <array>
#include <thread>
#include "device/checks/syscall_trap.hpp"
#include "runtime/fixture.hpp"

namespace {

using testing::HasSubstr;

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

/// For what needs a page closed that holds other bytes too.
class SharedPage : public HostAccess {
 protected:
  void SetUp() override {
    const bool can_trap = warpfuzz::device::trap_system_calls(0, 0);
    warpfuzz::device::stop_trapping();
    if (!can_trap) GTEST_SKIP() << "this system cannot trap system calls";
  }

  static void poll(const int* flag) {
    while (load(flag) == 0) std::this_thread::yield();
  }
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
  warpfuzz::device::end_case();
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

TEST_F(SharedPage, ReadingAPendingDestination) {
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

TEST_F(SharedPage, TwoSlotsOfOnePageAreToldApart) {
  fetch(pinned);
  cudaEvent_t first_slot_ready = event_after(stream);
  fetch(pinned + kCount);
  cudaEventSynchronize(first_slot_ready);
  for (int i = 0; i < kCount; ++i) pinned[i] = load(pinned + i) + 1;
  EXPECT_EQ(new_kinds(), Kinds{});
  load(pinned + kCount);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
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

TEST_F(SharedPage, TheHostMayPollAKernelsFlag) {
  for (const int value : {42, 43}) {
    pinned[1] = 0;
    kernels::publish(pinned, pinned + 1, value, stream);
    poll(pinned + 1);
    EXPECT_EQ(load(pinned), value);
  }
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{});
  EXPECT_THAT(tolerated, testing::IsEmpty());
}

TEST_F(SharedPage, AFlagExcusesNoHostThatIgnoresIt) {
  kernels::publish(pinned, pinned + 1, 42, stream);
  load(pinned);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(SharedPage, OneReadOfAnAtomicSumIsNoPoll) {
  int* sum = managed_ints(1);
  *sum = 0;
  for (int i = 0; i < 100; ++i) kernels::add_atomically(sum, stream);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(load(sum), 100);
  EXPECT_EQ(new_kinds(), Kinds{});
  for (int i = 0; i < 100; ++i) kernels::add_atomically(sum, stream);
  EXPECT_EQ(load(sum), 100);
  std::fprintf(stderr, "%s", " ");
  cudaStreamSynchronize(stream);
  ASSERT_EQ(new_kinds(), Kinds{"stream-race"});
  EXPECT_THAT(findings[0].message, HasSubstr("it reads once"));
  EXPECT_EQ(load(sum), 200);
}

TEST_F(SharedPage, ProgressMayBeReadBetweenQueries) {
  int* progress = managed_ints(1);
  *progress = 0;
  kernels::add_atomically(progress, stream);
  load(progress);
  while (cudaStreamQuery(stream) == cudaErrorNotReady) continue;
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(SharedPage, AnotherThreadMayPollUnseenAndThatIsCounted) {
  fetch(pinned + 1024, 8192);
  kernels::publish(pinned, pinned + 1, 42, stream);
  std::thread([&] {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    poll(pinned + 1);
    EXPECT_EQ(load(pinned) + load(pinned + 2048), 42);
  }).join();
  cudaDeviceSynchronize();
  EXPECT_EQ(new_kinds(), Kinds{});
  EXPECT_THAT(tolerated, testing::Contains("host-may-poll"));
}

TEST_F(HostAccess, NothingThatAProgramDoesBesideAPendingSlotFails) {
  int* beside = pinned + kCount;
  const auto write_with_signals_blocked = [&] {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    *beside = 1;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  };
  const auto write_under_a_late_handler = [&] {
    const auto before = std::signal(SIGSEGV, [](int) { _exit(9); });
    *beside = 2;
    std::signal(SIGSEGV, before);
  };
  const auto pass_through_a_socket = [&] {
    std::array<int, 2> ends = {};
    ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
    iovec part = {beside, kBytes};
    const msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    EXPECT_EQ(sendmsg(ends[0], &message, 0), kBytes);
    EXPECT_EQ(read(ends[1], beside, kBytes), kBytes);
    for (const int end : ends) close(end);
  };
  const auto fill_from_a_file = [&, file = std::shared_ptr<FILE>(std::fopen("/dev/zero", "r"), std::fclose)] {
    EXPECT_EQ(syscall(SYS_read, fileno(file.get()), beside, kBytes), kBytes);
  };
  const auto write_in_a_thread = [&] { std::thread(write_with_signals_blocked).join(); };
  for (const auto& action :
       std::vector<std::function<void()>>{write_with_signals_blocked, write_under_a_late_handler,
                                          pass_through_a_socket, fill_from_a_file, write_in_a_thread}) {
    fetch(pinned);
    action();
    cudaStreamSynchronize(stream);
  }
  EXPECT_EQ(new_kinds(), Kinds{});
  EXPECT_THAT(tolerated, testing::Contains("unwatched-host-memory"));
}

TEST_F(HostAccess, AHandlerThatBlocksSignalsMayMakeSystemCalls) {
  static volatile sig_atomic_t has_run = 0;
  struct sigaction handler = {};
  struct sigaction before = {};
  handler.sa_handler = [](int) { has_run = getppid() > 0 ? 1 : 2; };
  sigfillset(&handler.sa_mask);
  sigaction(SIGALRM, &handler, &before);
  ualarm(20'000, 0);
  fetch(pinned);
  while (has_run == 0) continue;
  sigaction(SIGALRM, &before, nullptr);
  cudaStreamSynchronize(stream);
  EXPECT_EQ(new_kinds(), Kinds{});
}

TEST_F(HostAccess, AWholePageIsWatchedWhateverTheProgramDoes) {
  fetch(pinned, 4096 * sizeof(int));
  std::thread([&] { load(pinned + 2000); }).join();
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(HostAccess, AProgramMayPutTheHandlerBackWithSignal) {
  fetch(pinned, 4096 * sizeof(int));
  cudaStreamSynchronize(stream);
  std::signal(SIGSEGV, std::signal(SIGSEGV, SIG_DFL));
  fetch(pinned, 4096 * sizeof(int));
  load(pinned + 2000);
  EXPECT_EQ(new_kinds(), Kinds{"stream-race"});
}

TEST_F(SharedPage, WithConcurrentAccessOnlyAKernelsOwnBytesRace) {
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
