#pragma once

#include <csignal>
#include <cstdint>

namespace warpfuzz::device {

// A page that a correct program may still use can be closed only while every use of it ends in the core's
// fault handler. A thread that blocks signals, a handler that is installed later and a system call all break
// that. Each starts with a system call, so Linux's Syscall User Dispatch is made to tell of those before they
// run, and the pages are opened in time. It works for one thread, on x86-64, from Linux 5.11 on.

/// Makes it safe to close the pages of a range, until `stop_trapping` or `open_shared_pages`. False if the
/// program has another thread or an asynchronous signal handler, blocks the signals that this needs, or runs
/// where there is no such trap.
bool trap_system_calls(uintptr_t begin, uintptr_t end);
/// Whether the calling thread blocks the core's signals, or the program handles one that may come at any
/// time.
bool may_miss_a_fault();
bool is_trapping();
void stop_trapping();

/// While it lives, the calling thread's system calls are the core's own, and are not trapped.
class UntrappedScope {
 public:
  UntrappedScope();
  UntrappedScope(const UntrappedScope&) = delete;
  UntrappedScope& operator=(const UntrappedScope&) = delete;
  ~UntrappedScope();
};

/// Carries out a trapped call within the handler of `SIGSYS`, or has it made again. It gives false if the
/// signal has another cause.
bool handle_trapped_call(const siginfo_t& info, ucontext_t& context);

/// The context answers this, and allocates nothing meanwhile.
void open_shared_pages();

}  // namespace warpfuzz::device
