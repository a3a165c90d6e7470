#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <vector>

#include "model/finding.hpp"

namespace warpfuzz {

/// Makes a worker leave its record and end.
inline constexpr int kTimeoutSignal = SIGXCPU;

/// `CrashRecord` is what a dying worker leaves in shared memory.
struct CrashRecord {
  /// `Frame` is a code address that means the same in the supervisor, which has the same modules at other
  /// places.
  struct Frame {
    uint32_t module;
    uintptr_t offset;
  };

  int signal = 0;             ///< This is zero if the worker called `exit`, or left no record.
  bool is_explained = false;  ///< A fault of the device explains the crash.
  bool over_memory_cap = false;
  bool launched_too_much = false;  ///< The worker ended a case that went on launching kernels.
  bool out_of_stack = false;       ///< The stack overflowed within warpfuzz's own code.
  uint32_t frame_count = 0;
  std::array<Frame, 32> frames{};
  int status = 0;  ///< A fork server adds its child's, as `waitpid` gives it.
};

/// From now on this process fills in `record` when it gets a fatal signal or calls `exit`. Handlers that were
/// there before, such as a sanitizer's, still run. Only the supervisor's own program can have `with_stack`.
void record_crashes_in(CrashRecord& record, bool with_stack = true);

/// Makes a forked child the process whose crashes are recorded.
void record_own_crashes();

/// `exit` then ends the process before any handler registered so far has run.
void record_exit_calls();

/// Returns the frames of the code under test, innermost first.
std::vector<SourceFrame> stack_of(const CrashRecord& record);

}  // namespace warpfuzz
