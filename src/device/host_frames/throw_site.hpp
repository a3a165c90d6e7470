#pragma once

#include <functional>

#include "device/host_frames/call_stack.hpp"

namespace warpfuzz::device {

/// Calls `body`. If an exception leaves it, `thrown_at` is set to the stack of the `throw`, which is gone by
/// the time that a handler runs.
void call_noting_throws(const std::function<void()>& body, CallStack& thrown_at);

}  // namespace warpfuzz::device
