#pragma once

#include "cuda/libraries/arithmetic/dense.hpp"
#include "cuda/libraries/library_call.hpp"

/// What cuBLAS and cuBLASLt share.
namespace warpfuzz::libraries {

inline constexpr Statuses kBlasStatuses = {1, 7, 15, 13};

struct BlasHandle : Queue {
  // These only allow the library to be less exact or less repeatable, so they are kept to be read back.
  int math_mode = 0;
  int atomics_mode = 0;
  int device = 0;
};

/// Runs a function that does no work on the device.
inline int blas_setting(std::string_view api, device::Body body) {
  return library_call(kBlasStatuses, api, AfterFault::Works, body);
}
/// Runs a function whose first argument is a handle.
int blas_call(std::string_view api, const void* handle,
              const std::function<void(Context&, BlasHandle&)>& body,
              AfterFault after_fault = AfterFault::Fails);

/// A vector that a routine writes. It refuses one whose elements all lie in one place.
Matrix written_vector(const Context& context, const char* name, const void* first, DataType type,
                      int64_t count, int64_t increment);

/// The type of the factors of a product with this `cublasComputeType_t` and these operands. It fails if
/// cuBLAS has no such product.
DataType scale_type_for(const Context& context, int compute, DataType a, DataType b, DataType c);

/// The version of cuBLAS that the program asked the loader for, such as 130000.
int blas_version();

}  // namespace warpfuzz::libraries

/// Calls `define` for a function with 32-bit sizes and for its twin with 64-bit ones.
#define WARPFUZZ_BOTH_WIDTHS(define, name, ...) \
  define(name, int, __VA_ARGS__) define(name##_64, int64_t, __VA_ARGS__)

/// Does so for the functions of the four usual types, whose names end with `ending`.
#define WARPFUZZ_EACH_TYPE(define, ending)                     \
  WARPFUZZ_BOTH_WIDTHS(define, cublasS##ending, DataType::F32) \
  WARPFUZZ_BOTH_WIDTHS(define, cublasD##ending, DataType::F64) \
  WARPFUZZ_BOTH_WIDTHS(define, cublasC##ending, DataType::C32) \
  WARPFUZZ_BOTH_WIDTHS(define, cublasZ##ending, DataType::C64)
