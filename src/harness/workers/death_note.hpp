#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <vector>

#include "model/finding.hpp"

namespace warpfuzz {

/// Makes a worker leave its note and end.
inline constexpr int kTimeoutSignal = SIGXCPU;

/// What a dying worker leaves in shared memory.
struct DeathNote {
  /// A code address that means the same in the supervisor, which has the same modules at other places.
  struct Frame {
    uint32_t module;
    uintptr_t offset;
  };

  int signal = 0;             ///< Zero if the worker called `exit`, or left no note.
  bool is_explained = false;  ///< By a fault of the device.
  bool over_memory_cap = false;
  bool launched_too_much = false;  ///< The worker ended a case that went on launching kernels.
  bool out_of_stack = false;       ///< Within warpfuzz's own code.
  uint32_t frame_count = 0;
  std::array<Frame, 32> frames{};
};

/// From now on this process fills in `note` when it gets a fatal signal or calls `exit`. Handlers that were
/// there before, such as a sanitizer's, still run.
void leave_note_on_death(DeathNote& note);

/// `exit` then ends the process before any handler registered so far has run.
void leave_note_on_exit();

/// The frames of the code under test, innermost first.
std::vector<SourceFrame> stack_of(const DeathNote& note);

}  // namespace warpfuzz
