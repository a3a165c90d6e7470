// The runtime's way to the functions of the driver.
#include "cuda/runtime_api/abi.hpp"

namespace warpfuzz::runtime_api {

/// This is the driver API's, whose flags and results have the runtime's numbers.
cudaError_t driver_get_proc_address(const char* name, void** function, int version, uint64_t flags,
                                    int* status) __asm__("cuGetProcAddress_v2");

WARPFUZZ_EXPORT_AS("cudaGetDriverEntryPointByVersion", entry_point_by_version, const char* name,
                   void** function, unsigned version, unsigned long long flags, int* status) {
  if (flags == cudaEnableDefault && calling_thread().defaults_to_own_stream)
    flags = cudaEnablePerThreadDefaultStream;
  const cudaError_t error = driver_get_proc_address(name, function, static_cast<int>(version), flags, status);
  return query_call("cudaGetDriverEntryPointByVersion",
                    [&](Context&) { require(error == cudaSuccess, error); });
}

WARPFUZZ_EXPORT_AS("cudaGetDriverEntryPoint", entry_point, const char* name, void** function,
                   unsigned long long flags, int* status) {
  return entry_point_by_version(name, function, runtime_version(), flags, status);
}

WARPFUZZ_PER_THREAD_TWIN(cudaGetDriverEntryPointByVersion_ptsz, entry_point_by_version, 5)
WARPFUZZ_PER_THREAD_TWIN(cudaGetDriverEntryPoint_ptsz, entry_point, 4)

}  // namespace warpfuzz::runtime_api
