#pragma once

#include <driver_types.h>

namespace warpfuzz::runtime {

/// Ends the current CUDA call with an error code. It never leaves the runtime.
struct ApiError {
  cudaError_t code;
};

inline void require(bool condition, cudaError_t code = cudaErrorInvalidValue) {
  if (!condition) throw ApiError{code};
}

/// What a pointer argument points to; null is an invalid value.
template <class T>
T& required(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

}  // namespace warpfuzz::runtime
