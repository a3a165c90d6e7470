#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "backend/allocation.hpp"
#include "device/error.hpp"
#include "device/handles.hpp"

namespace warpfuzz::device {

/// A call of the driver API, much of whose work is done by functions of the runtime API.
struct DriverCall {
  std::string_view function;  ///< It lies in a literal, and is empty outside such a call.
  bool needs_context = false;
};

struct ScriptCall;

/// What CUDA keeps for each host thread. It needs no destructor, so it outlasts the thread's other variables.
struct CallingThread {
  int device = 0;                               ///< It is that of the current context, if there is one.
  std::array<ContextHandle, 64> contexts = {};  ///< The first `context_count` are a stack.
  size_t context_count = 0;
  DriverCall driver_call;
  const ScriptCall* script_call = nullptr;  ///< If it is set, it is blamed for the thread's CUDA calls.
  Error last_error = Error::Success;
  uint64_t last_error_case = 0;                            ///< An error does not outlive its case.
  std::array<StreamHandle, kMaxDevices> own_streams = {};  ///< Its per-thread default stream on each device.
  bool defaults_to_own_stream = false;                     ///< It is in a `_ptsz` or `_ptds` function.
  bool completes_transfers = false;  ///< Its synchronous copies behave as under `cudaDeviceSyncMemops`.
  bool in_host_function = false;

  bool in_driver_call() const { return !driver_call.function.empty(); }
  ContextHandle context() const { return context_count == 0 ? nullptr : contexts[context_count - 1]; }
  /// A case starts on device 0. The current context stays if it is that device's, and no other does.
  void begin_case() {
    contexts[0] = device == 0 ? context() : nullptr;
    context_count = contexts[0] == nullptr ? 0 : 1;
    device = 0;
  }
};
CallingThread& calling_thread();

/// It is held during every CUDA call, and while a fault is judged, which may happen within a call.
std::recursive_mutex& core_mutex();

/// Sees to it that the calling thread's own streams are destroyed when it ends.
void destroy_own_streams_at_exit();

}  // namespace warpfuzz::device
