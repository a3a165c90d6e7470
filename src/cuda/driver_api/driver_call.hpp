#pragma once

#include <cuda.h>

#include "cuda/runtime_api/api.hpp"

/// What the files that define the driver's functions share. Most of those do the same as one of the
/// runtime's, and call it. Within a `DriverScope`, the core then follows the driver's rules and names the
/// driver's function.
///
/// The two APIs share their handles, most of their structures, and the numbers of their errors and flags. So
/// the functions here take the runtime's types where the bytes are the same, and a `CUdeviceptr` as a
/// pointer.
namespace warpfuzz::driver_api {

using namespace runtime_api;

enum class Needs : uint8_t { NoContext, Context };

class DriverScope {
 public:
  /// `function` is the `__func__` of a function that `WARPFUZZ_DRIVER` defines.
  DriverScope(std::string_view function, Needs needs) {
    function.remove_prefix(function.find('_') + 1);
    calling_thread().driver_call = {function.substr(0, function.find('_')), needs == Needs::Context};
  }
  DriverScope(const DriverScope&) = delete;
  DriverScope& operator=(const DriverScope&) = delete;
  ~DriverScope() { calling_thread().driver_call = {}; }
};

/// The driver has fewer codes for bad arguments.
inline cudaError_t driver_code(cudaError_t error) {
  if (error == cudaErrorInvalidDeviceFunction) return cudaErrorInvalidResourceHandle;
  return error >= cudaErrorInvalidConfiguration && error < cudaErrorNoDevice ? cudaErrorInvalidValue : error;
}

/// Runs `work`, which calls functions of the runtime.
template <class Work>
cudaError_t by_runtime(std::string_view function, Needs needs, const Work& work) {
  const DriverScope scope(function, needs);
  return driver_code(work());
}

/// Runs `body` in the core.
cudaError_t by_core(std::string_view function, Needs needs, Body body,
                    AfterFault after_fault = AfterFault::Works);

/// Ends a call whose arguments the runtime would take, but the driver does not.
inline cudaError_t invalid_value() {
  return query_call("", [](Context&) { fail(cudaErrorInvalidValue); });
}

/// Gives the device of a context, where null stands for the current one.
cudaError_t find_device(CUcontext handle, int& device);

/// Its widths still count bytes, even where a side is an array.
cudaMemcpy3DParms runtime_form(const CUDA_MEMCPY3D& copy);

}  // namespace warpfuzz::driver_api

/// Defines the exported function `symbol`. Its C++ name is another, since each toolkit's cuda.h renames and
/// declares these functions in its own way.
#define WARPFUZZ_DRIVER(symbol, ...)                         \
  cudaError_t driver_##symbol(__VA_ARGS__) __asm__(#symbol); \
  cudaError_t driver_##symbol(__VA_ARGS__)

/// Defines `symbol`, whose first `arity` parameters and whose meaning are those of the runtime's `function`.
#define WARPFUZZ_SAME_AS(symbol, function, arity, needs)                                             \
  cudaError_t driver_##symbol(WARPFUZZ_EACH_##arity(WARPFUZZ_PARAMETER, function)) __asm__(#symbol); \
  cudaError_t driver_##symbol(WARPFUZZ_EACH_##arity(WARPFUZZ_PARAMETER, function)) {                 \
    const DriverScope scope(__func__, Needs::needs);                                                 \
    return driver_code(function(WARPFUZZ_EACH_##arity(WARPFUZZ_ARGUMENT, function)));                \
  }
