#pragma once

#include <csignal>
#include <string_view>

/// CUDA calls run on their caller's stack, and need more of it than NVIDIA's do. Running out there is no
/// crash of the program.
namespace warpfuzz::device {

inline constexpr std::string_view kOutOfStack =
    "warpfuzz itself has run out of stack within a CUDA call; give the calling thread 1 MiB or more";

/// Marks the calling thread as inside a CUDA call while it lives, and sees to it that the thread has a stack
/// for signal handlers.
class OwnStackUse {
 public:
  OwnStackUse();
  OwnStackUse(const OwnStackUse&) = delete;
  OwnStackUse& operator=(const OwnStackUse&) = delete;
  ~OwnStackUse();

 private:
  const void* outer_;
};

/// Tells a signal handler whether its signal is such an overflow.
bool is_own_stack_overflow(const siginfo_t& info);

}  // namespace warpfuzz::device
