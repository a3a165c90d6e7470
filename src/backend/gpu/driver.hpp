#pragma once

#include <cuda.h>

#include <string>

#include "support/errors.hpp"

namespace warpfuzz::gpu {

/// Such as "out of memory (CUDA_ERROR_OUT_OF_MEMORY)".
std::string describe_error(CUresult result);

/// A driver call failed. Unless somebody knows better, the job cannot be done.
class DriverError : public Refusal {
 public:
  DriverError(const char* function, CUresult result);
  CUresult result() const { return result_; }

 private:
  CUresult result_;
};

template <class Signature>
struct DriverFunction;

/// Calling it throws a `DriverError` if it fails; `attempt` returns the result instead.
template <class... Parameters>
struct DriverFunction<CUresult(Parameters...)> {
  const char* name = nullptr;
  CUresult (*attempt)(Parameters...) = nullptr;

  void operator()(Parameters... arguments) const {
    if (const CUresult result = attempt(arguments...)) throw DriverError(name, result);
  }
};

// clang-format off
#define WARPFUZZ_DRIVER_FUNCTIONS(EACH) \
  EACH(cuInit) EACH(cuDriverGetVersion) EACH(cuGetErrorName) EACH(cuGetErrorString) \
  EACH(cuDeviceGetCount) EACH(cuDeviceGet) EACH(cuDeviceGetName) EACH(cuDeviceGetAttribute) \
  EACH(cuDeviceTotalMem) EACH(cuDevicePrimaryCtxRetain) EACH(cuCtxSetCurrent) EACH(cuCtxSetLimit) \
  EACH(cuMemGetInfo) EACH(cuMemAlloc) EACH(cuMemAllocManaged) EACH(cuMemFree) EACH(cuMemHostAlloc) \
  EACH(cuMemHostRegister) EACH(cuMemHostUnregister) \
  EACH(cuMemGetAllocationGranularity) EACH(cuMemAddressReserve) EACH(cuMemAddressFree) EACH(cuMemCreate) \
  EACH(cuMemRelease) EACH(cuMemMap) EACH(cuMemUnmap) EACH(cuMemSetAccess) \
  EACH(cuMemcpyAsync) EACH(cuMemcpy2DAsync) EACH(cuMemsetD8Async) EACH(cuMemsetD2D8Async) \
  EACH(cuMemsetD2D16Async) EACH(cuMemsetD2D32Async) \
  EACH(cuStreamCreate) EACH(cuStreamSynchronize) EACH(cuStreamWaitEvent) EACH(cuStreamWriteValue32) \
  EACH(cuEventCreate) EACH(cuEventDestroy) EACH(cuEventRecord) EACH(cuEventSynchronize) \
  EACH(cuEventQuery) EACH(cuEventElapsedTime) \
  EACH(cuLinkCreate) EACH(cuLinkAddData) EACH(cuLinkComplete) EACH(cuLinkDestroy) \
  EACH(cuModuleLoadDataEx) EACH(cuModuleUnload) EACH(cuModuleGetFunction) EACH(cuModuleGetGlobal) \
  EACH(cuFuncGetAttribute) EACH(cuFuncSetAttribute) EACH(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  EACH(cuLaunchKernel) EACH(cuLaunchKernelEx) EACH(cuTensorMapEncodeTiled) EACH(cuTensorMapReplaceAddress)
// clang-format on

/// The functions of libcuda.so.1, in the versions that cuda.h's macros choose.
struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name of a member.
#define WARPFUZZ_DECLARE(function) DriverFunction<decltype(::function)> function;
  WARPFUZZ_DRIVER_FUNCTIONS(WARPFUZZ_DECLARE)
#undef WARPFUZZ_DECLARE
  /// `cuFuncGetParamInfo`, which drivers before CUDA 12.4 lack.
  CUresult (*parameter_info)(CUfunction, size_t index, size_t* offset, size_t* size) = nullptr;
  std::string path;
};

/// Loads and starts the driver, once in a process. Throws a `Refusal` that says what is missing.
void load_driver(const std::string& file);
const Driver& driver();

/// Host memory that kernels and streams can write at the same address. It starts zeroed, and lasts as long as
/// the process.
void* allocate_pinned(size_t size);

inline CUdeviceptr device_pointer(const volatile void* pinned) {
  return reinterpret_cast<CUdeviceptr>(pinned);
}

}  // namespace warpfuzz::gpu
