#pragma once

#include <csignal>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

namespace warpfuzz::device {

/// Return addresses, innermost first.
using CallStack = std::vector<uintptr_t>;
inline constexpr size_t kCallStackDepth = 24;

/// Unwinds the calling thread. In a signal handler it starts at the interrupted instruction.
CallStack current_stack(size_t max_depth = kCallStackDepth);

/// While it lives, a signal that came of jumping to no code looks as if it had come at the call, which
/// unwinders can start from.
class CallerOfBadJump {
 public:
  CallerOfBadJump(const siginfo_t& info, void* context);
  CallerOfBadJump(const CallerOfBadJump&) = delete;
  CallerOfBadJump& operator=(const CallerOfBadJump&) = delete;
  ~CallerOfBadJump() { context_.uc_mcontext = interrupted_; }

 private:
  ucontext_t& context_;
  mcontext_t interrupted_;
};

/// Unwinds a call path once, and from then on recognises it by the return addresses on the stack, which takes
/// a hundredth of the time.
class CallStackCache {
 public:
  std::shared_ptr<const CallStack> current();

 private:
  struct Path {
    std::shared_ptr<const CallStack> stack;
    std::vector<const uintptr_t*> slots;  ///< Where each return address lay.
  };

  std::unordered_map<const void*, std::vector<Path>> paths_by_frame_;
  size_t path_count_ = 0;
};

}  // namespace warpfuzz::device
