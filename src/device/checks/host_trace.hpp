#pragma once

#include <ucontext.h>

#include <cstdint>
#include <optional>

/// Single-steps the program from the end of one CUDA call to the start of the next, to learn what its host
/// code did. It works for one thread at a time, on x86-64.
namespace warpfuzz::device {

/// The state of the outermost frame that ran, when the program first came back to it.
struct HostFrameState {
  uintptr_t stack_pointer = 0;
  uint64_t hash =
      0;  ///< It covers the position, the registers that outlive a call, and the stack from there up.

  bool operator==(const HostFrameState&) const = default;
};

struct HostTrace {
  HostFrameState outermost;
  /// Two traces have the same if they changed the same bytes outside the stack from and to the same values.
  uint64_t memory_change = 0;
};

/// Gives false if the program cannot be traced, or if anything but itself might change its memory: another
/// thread, a signal handler or another process. Watching memory takes two passes over all of it.
bool start_host_trace(bool watches_memory);
/// It gives nothing if the program ran for long, or learnt anything from outside: by a system call, the clock
/// or a random instruction.
std::optional<HostTrace> finish_host_trace();

/// For the handler of `SIGTRAP`. It gives nothing if no trace is under way, and else whether to step again.
std::optional<bool> on_traced_step(const ucontext_t& context);

}  // namespace warpfuzz::device
