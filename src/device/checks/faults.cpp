#include "device/checks/faults.hpp"

#include <ucontext.h>

#include <array>
#include <cerrno>
#include <csignal>
#include "device/calling_thread.hpp"
#include "device/checks/host_trace.hpp"
#include "device/checks/syscall_trap.hpp"

namespace warpfuzz::device {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

/// A handler that was installed over ours may pass the signal back to us. It then goes to the one before.
struct EarlierHandlers {
  struct sigaction latest = {};
  struct sigaction first = {};
  bool any = false;
};
EarlierHandlers earlier_for_fault;
EarlierHandlers earlier_for_trap;
EarlierHandlers earlier_for_call;

/// One instruction can touch several closed pages: a gather of 16 elements may touch two for each.
thread_local std::array<uintptr_t, 32> stepping_at;
thread_local size_t stepping_count = 0;
thread_local int passing_depth = 0;

#if defined(__x86_64__)
bool was_write(const ucontext_t& context) { return (context.uc_mcontext.gregs[REG_ERR] & 2) != 0; }

uintptr_t instruction_of(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }

void set_single_step(ucontext_t& context, bool on) {
  constexpr greg_t kTrapFlag = 0x100;
  greg_t& flags = context.uc_mcontext.gregs[REG_EFL];
  flags = on ? flags | kTrapFlag : flags & ~kTrapFlag;
}
#else
bool was_write(const ucontext_t&) { return false; }
uintptr_t instruction_of(const ucontext_t&) { return 0; }
void set_single_step(ucontext_t&, bool) {}
#endif

void pass_on(const EarlierHandlers& earlier, int signal_number, siginfo_t* info, void* context) {
  open_shared_pages();
  const struct sigaction& action = passing_depth == 0 ? earlier.latest : earlier.first;
  const bool is_default = action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN;
  if (is_default || passing_depth > 1 || (action.sa_flags & SA_RESETHAND) != 0)
    std::signal(signal_number, SIG_DFL);
  if (is_default || passing_depth > 1) {
    std::raise(signal_number);
    return;
  }
  ++passing_depth;
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal_number, info, context);
  } else {
    action.sa_handler(signal_number);
  }
  --passing_depth;
}

/// The core stays locked during a single step, so that no operation runs while a page is open for it.
FaultVerdict judge_and_step(uintptr_t address, ucontext_t& registers) {
  const std::lock_guard lock(core_mutex());
  HostFault fault{
      .address = address, .instruction = instruction_of(registers), .is_write = was_write(registers)};
  FaultVerdict verdict = judge_fault(fault);
  if (verdict == FaultVerdict::Finding) {
    fault.stack = current_stack();
    verdict = judge_fault(fault);
  }
  if (verdict == FaultVerdict::Step) {
    core_mutex().lock();
    stepping_at.at(stepping_count++) = address;
    set_single_step(registers, true);
  }
  return verdict;
}

void on_fault(int signal_number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const UntrappedScope untrapped;
  const auto address = reinterpret_cast<uintptr_t>(info->si_addr);
  if (info->si_code != SEGV_ACCERR ||
      judge_and_step(address, *static_cast<ucontext_t*>(context)) == FaultVerdict::Foreign)
    pass_on(earlier_for_fault, signal_number, info, context);
  errno = saved_errno;
}

void on_trap(int signal_number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  const UntrappedScope untrapped;
  ucontext_t& registers = *static_cast<ucontext_t*>(context);
  const std::optional<bool> is_traced = on_traced_step(registers);
  if (stepping_count == 0 && !is_traced) pass_on(earlier_for_trap, signal_number, info, context);
  set_single_step(registers, is_traced.value_or(false));
  while (stepping_count > 0) {
    close_after_step(stepping_at[--stepping_count]);
    core_mutex().unlock();
  }
  errno = saved_errno;
}

void on_system_call(int signal_number, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  if (!handle_trapped_call(*info, *static_cast<ucontext_t*>(context)))
    pass_on(earlier_for_call, signal_number, info, context);
  errno = saved_errno;
}

void put_in_front(int signal_number, Handler handler, EarlierHandlers& earlier, int flags = SA_ONSTACK) {
  struct sigaction current = {};
  sigaction(signal_number, nullptr, &current);
  if (current.sa_sigaction != handler) {
    earlier.latest = current;
    if (!earlier.any) earlier.first = current;
    earlier.any = true;
  } else if ((current.sa_flags & SA_SIGINFO) != 0) {
    return;  // A program that puts this handler back with `signal` drops its flags.
  }
  struct sigaction ours = {};
  ours.sa_sigaction = handler;
  ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | flags;
  sigaction(signal_number, &ours, nullptr);
}

}  // namespace

void catch_faults() {
  put_in_front(SIGSEGV, on_fault, earlier_for_fault);
  put_in_front(SIGTRAP, on_trap, earlier_for_trap);
}

void catch_trapped_calls() { put_in_front(SIGSYS, on_system_call, earlier_for_call, 0); }

}  // namespace warpfuzz::device
