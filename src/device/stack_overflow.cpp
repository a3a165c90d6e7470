#include "device/stack_overflow.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <cstdint>
#include <utility>

namespace warpfuzz::device {
namespace {

/// A handler reads debug information, which takes much. Pages that it does not touch cost nothing.
constexpr size_t kSignalStackBytes = size_t{1} << 20;
/// No CUDA call goes deeper than this below its entry.
constexpr uintptr_t kDeepestCall = uintptr_t{1} << 20;

thread_local const void* call_entry = nullptr;
thread_local bool has_looked_for_signal_stack = false;

void release_signal_stack(void* memory) {
  stack_t current = {};
  const stack_t none = {.ss_flags = SS_DISABLE};
  if (sigaltstack(nullptr, &current) == 0 && current.ss_sp == memory) sigaltstack(&none, nullptr);
  munmap(memory, kSignalStackBytes);
}

void provide_signal_stack() {
  static const pthread_key_t kOwner = [] {
    pthread_key_t key = 0;
    pthread_key_create(&key, release_signal_stack);
    return key;
  }();
  stack_t stack = {};
  if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  void* memory = mmap(nullptr, kSignalStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return;
  stack = {.ss_sp = memory, .ss_size = kSignalStackBytes};
  sigaltstack(&stack, nullptr);
  pthread_setspecific(kOwner, memory);
}

}  // namespace

OwnStackUse::OwnStackUse() : outer_(std::exchange(call_entry, __builtin_frame_address(0))) {
  if (!std::exchange(has_looked_for_signal_stack, true)) provide_signal_stack();
}

OwnStackUse::~OwnStackUse() { call_entry = outer_; }

bool is_own_stack_overflow(const siginfo_t& info) {
  const uintptr_t depth = reinterpret_cast<uintptr_t>(call_entry) - reinterpret_cast<uintptr_t>(info.si_addr);
  return info.si_signo == SIGSEGV && call_entry != nullptr && depth < kDeepestCall;
}

}  // namespace warpfuzz::device
