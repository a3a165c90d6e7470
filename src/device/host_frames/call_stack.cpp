#include "device/host_frames/call_stack.hpp"

#include <unwind.h>

namespace warpfuzz::device {
namespace {

constexpr size_t kMaxPaths = 4096;

struct Walk {
  CallStack stack;
  std::vector<const uintptr_t*> slots;
  size_t max_depth = kCallStackDepth;
  bool restart_at_signal = false;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* argument) {
  Walk& walk = *static_cast<Walk*>(argument);
  int interrupted = 0;
  const uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
  if (address == 0) return _URC_END_OF_STACK;
  if (interrupted != 0 && walk.restart_at_signal) walk = {.max_depth = walk.max_depth};
  // Users of a stack step back from a return address into the call; an interrupted instruction must allow for
  // that.
  walk.stack.push_back(address + (interrupted != 0 ? 1 : 0));
  walk.slots.push_back(reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(context)) - 1);
  return walk.stack.size() < walk.max_depth ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/// Each match proves that the next slot lies in a live frame, so the order matters.
[[gnu::no_sanitize_address]] bool on_stack(const CallStack& stack,
                                           const std::vector<const uintptr_t*>& slots) {
  for (size_t i = 0; i < stack.size(); ++i) {
    if (*slots[i] != stack[i]) return false;
  }
  return true;
}

}  // namespace

CallStack current_stack(size_t max_depth) {
  Walk walk{.max_depth = max_depth, .restart_at_signal = true};
  _Unwind_Backtrace(add_frame, &walk);
  return walk.stack;
}

CallerOfBadJump::CallerOfBadJump([[maybe_unused]] const siginfo_t& info, void* context)
    : context_(*static_cast<ucontext_t*>(context)), interrupted_(context_.uc_mcontext) {
#if defined(__x86_64__)
  greg_t* registers = context_.uc_mcontext.gregs;
  if (info.si_signo != SIGSEGV || info.si_code <= 0 ||
      reinterpret_cast<greg_t>(info.si_addr) != registers[REG_RIP])
    return;
  registers[REG_RIP] = *reinterpret_cast<const greg_t*>(registers[REG_RSP]) - 1;
  registers[REG_RSP] += sizeof(greg_t);
#endif
}

[[gnu::noinline]] std::shared_ptr<const CallStack> CallStackCache::current() {
  const void* frame = __builtin_frame_address(0);
  if (path_count_ >= kMaxPaths) *this = {};
  std::vector<Path>& paths = paths_by_frame_[frame];
  for (const Path& path : paths) {
    if (on_stack(*path.stack, path.slots)) return path.stack;
  }
  Walk walk;
  _Unwind_Backtrace(add_frame, &walk);
  while (!walk.slots.empty() && walk.slots.front() < frame) {
    walk.slots.erase(walk.slots.begin());
    walk.stack.erase(walk.stack.begin());
  }
  auto stack = std::make_shared<const CallStack>(std::move(walk.stack));
  ++path_count_;
  // Not every processor keeps a return address just below the caller's frame.
  if (on_stack(*stack, walk.slots)) paths.push_back({stack, std::move(walk.slots)});
  return stack;
}

}  // namespace warpfuzz::device
