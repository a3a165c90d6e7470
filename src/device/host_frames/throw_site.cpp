// The Itanium ABI unwinds in two phases. The first only searches for a handler, and asks each frame's
// personality routine while the whole stack is still there. One frame here has a routine of its own, which
// takes that stack.
#include "device/host_frames/throw_site.hpp"

#include <unwind.h>

#include <utility>

#include "support/scope_exit.hpp"

namespace warpfuzz::device {
namespace {

thread_local CallStack* wanted_stack = nullptr;

}  // namespace

extern "C" [[gnu::used, gnu::visibility("hidden")]] _Unwind_Reason_Code warpfuzz_note_throw(
    int /*version*/, _Unwind_Action actions, _Unwind_Exception_Class /*language*/,
    _Unwind_Exception* /*exception*/, _Unwind_Context* /*frame*/) {
  if ((actions & _UA_SEARCH_PHASE) != 0) *wanted_stack = current_stack();
  return _URC_CONTINUE_UNWIND;
}

namespace {

/// It must have nothing to clean up, since C++'s own routine is not asked.
[[gnu::noinline]] void call_in_watching_frame(const std::function<void()>& body) {
  // 0x1b says that the routine's address is a signed 32-bit offset from its own place.
  asm volatile(".cfi_personality 0x1b, warpfuzz_note_throw");
  body();
  // A tail call would remove the frame.
  asm volatile("" ::: "memory");
}

}  // namespace

void call_noting_throws(const std::function<void()>& body, CallStack& thrown_at) {
  const ScopeExit restore([outer = std::exchange(wanted_stack, &thrown_at)] { wanted_stack = outer; });
  call_in_watching_frame(body);
}

}  // namespace warpfuzz::device
