#pragma once

#include <driver_types.h>

#include <cstdint>
#include <mutex>

namespace warpfuzz::runtime {

/// What CUDA keeps for each host thread. It needs no destructor, so it outlasts the thread's other variables.
struct CallingThread {
  cudaError_t last_error = cudaSuccess;
  uint64_t last_error_case = 0;  ///< An error does not outlive its case.
  cudaStream_t own_stream = nullptr;
  bool defaults_to_own_stream = false;  ///< During a call of a `_ptsz` or `_ptds` function.
  bool in_host_function = false;
};
CallingThread& calling_thread();

/// Held during every CUDA call, and while a fault is judged, which may happen within a call.
std::recursive_mutex& runtime_mutex();

/// Sees to it that `stream` is destroyed when the calling thread ends.
void destroy_at_thread_exit(cudaStream_t stream);

}  // namespace warpfuzz::runtime
