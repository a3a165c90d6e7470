#include "device/checks/syscall_trap.hpp"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <span>

#include "device/checks/faults.hpp"
#include "device/host_threads.hpp"

namespace warpfuzz::device {
namespace {

/// The kernel reads it at each system call of its thread, which traps unless it is zero.
thread_local std::atomic<char> selector = 0;
thread_local int untrapped_depth = 0;
/// The selector of the thread whose calls are being trapped.
constinit std::atomic<std::atomic<char>*> trapping = nullptr;

}  // namespace

bool is_trapping() { return trapping != nullptr; }

void stop_trapping() {
  if (std::atomic<char>* active = trapping.exchange(nullptr)) *active = 0;
}

UntrappedScope::UntrappedScope() {
  ++untrapped_depth;
  selector.store(0, std::memory_order_relaxed);
}

UntrappedScope::~UntrappedScope() {
  if (--untrapped_depth == 0 && trapping == &selector) selector = 1;
}

#if defined(__x86_64__) && defined(PR_SET_SYSCALL_USER_DISPATCH)
namespace {

// The closed pages all lie between these.
uintptr_t closed_begin = 0;
uintptr_t closed_end = 0;

/// These calls leave threads and signals alone, and use no memory but what their arguments point to directly.
struct HarmlessCall {
  long number;
  size_t arguments;
};
constexpr auto kHarmlessCalls = std::to_array<HarmlessCall>({{SYS_read, 3},
                                                             {SYS_write, 3},
                                                             {SYS_pread64, 4},
                                                             {SYS_pwrite64, 4},
                                                             {SYS_open, 3},
                                                             {SYS_openat, 4},
                                                             {SYS_close, 1},
                                                             {SYS_stat, 2},
                                                             {SYS_fstat, 2},
                                                             {SYS_newfstatat, 4},
                                                             {SYS_lseek, 3},
                                                             {SYS_access, 2},
                                                             {SYS_mmap, 6},
                                                             {SYS_munmap, 2},
                                                             {SYS_mremap, 5},
                                                             {SYS_mprotect, 3},
                                                             {SYS_madvise, 3},
                                                             {SYS_brk, 1},
                                                             {SYS_getrandom, 3},
                                                             {SYS_clock_gettime, 2},
                                                             {SYS_gettimeofday, 2},
                                                             {SYS_nanosleep, 2},
                                                             {SYS_clock_nanosleep, 4},
                                                             {SYS_sched_yield, 0},
                                                             {SYS_getpid, 0},
                                                             {SYS_gettid, 0},
                                                             {SYS_getrusage, 2},
                                                             {SYS_futex, 5},
                                                             {SYS_sched_getaffinity, 3}});

bool blocks_needed_signals(const sigset_t& mask) {
  return std::ranges::any_of(std::array{SIGSEGV, SIGTRAP, SIGSYS},
                             [&](int signal_number) { return sigismember(&mask, signal_number) == 1; });
}

/// The C library's return from a signal handler is a system call too, and is the one that is never trapped.
bool start_dispatch() {
  constexpr unsigned long kTrampolineBytes = 16;
  catch_faults();
  catch_trapped_calls();
  struct sigaction ours = {};
  sigaction(SIGSYS, nullptr, &ours);
  return ours.sa_restorer != nullptr && prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON,
                                              ours.sa_restorer, kTrampolineBytes, &selector) == 0;
}

bool is_harmless(long number, std::span<const greg_t> arguments) {
  constexpr greg_t kAskForTerminal = 0x5401;
  const auto may_be_closed = [](greg_t value) {
    return static_cast<uintptr_t>(value) - closed_begin < closed_end - closed_begin;
  };
  if (number == SYS_ioctl) return arguments[1] == kAskForTerminal && !may_be_closed(arguments[2]);
  const auto* call = std::ranges::find(kHarmlessCalls, number, &HarmlessCall::number);
  return call != kHarmlessCalls.end() &&
         std::ranges::none_of(arguments.first(call->arguments), may_be_closed);
}

}  // namespace

/// A handler of the program's could fault in the midst of `malloc` or of the core, and may block signals.
bool may_miss_a_fault() {
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  return blocks_needed_signals(blocked) || has_asynchronous_handler();
}

bool trap_system_calls(uintptr_t begin, uintptr_t end) {
  if (trapping != &selector) {
    if (trapping != nullptr || !other_program_threads().empty() || may_miss_a_fault() || !start_dispatch())
      return false;
    trapping = &selector;
    closed_begin = begin;
    closed_end = end;
  }
  closed_begin = std::min(closed_begin, begin);
  closed_end = std::max(closed_end, end);
  return true;
}

bool handle_trapped_call(const siginfo_t& info, ucontext_t& context) {
  constexpr int kUserDispatch = 2;
  constexpr greg_t kInstructionBytes = 2;
  if (info.si_code != kUserDispatch) return false;
  const UntrappedScope untrapped;
  greg_t* registers = context.uc_mcontext.gregs;
  const std::array arguments = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                                registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
  const auto& [a, b, c, d, e, f] = arguments;
  if (is_harmless(info.si_syscall, arguments)) {
    const long result = syscall(info.si_syscall, a, b, c, d, e, f);
    registers[REG_RAX] = result == -1 ? -errno : result;
  } else {
    open_shared_pages();
    registers[REG_RAX] = info.si_syscall;
    registers[REG_RIP] -= kInstructionBytes;
  }
  return true;
}
#else
bool trap_system_calls(uintptr_t, uintptr_t) { return false; }
bool handle_trapped_call(const siginfo_t&, ucontext_t&) { return false; }
#endif

}  // namespace warpfuzz::device
