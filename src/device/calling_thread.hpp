#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "backend/allocation.hpp"
#include "device/error.hpp"
#include "device/handles.hpp"

namespace warpfuzz::device {

/// What CUDA keeps for each host thread. It needs no destructor, so it outlasts the thread's other variables.
struct CallingThread {
  int device = 0;
  Error last_error = Error::Success;
  uint64_t last_error_case = 0;                            ///< An error does not outlive its case.
  std::array<StreamHandle, kMaxDevices> own_streams = {};  ///< Its per-thread default stream on each device.
  bool defaults_to_own_stream = false;                     ///< It is in a `_ptsz` or `_ptds` function.
  bool completes_transfers = false;  ///< Its synchronous copies behave as under `cudaDeviceSyncMemops`.
  bool in_host_function = false;
};
CallingThread& calling_thread();

/// It is held during every CUDA call, and while a fault is judged, which may happen within a call.
std::recursive_mutex& core_mutex();

/// Sees to it that the calling thread's own streams are destroyed when it ends.
void destroy_own_streams_at_exit();

}  // namespace warpfuzz::device
