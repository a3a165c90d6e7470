// cuBLAS's first level. A routine on one vector takes an increment below 1 for an empty vector.
#include <cstring>

#include "cuda/libraries/arithmetic/vectors.hpp"
#include "cuda/libraries/cublas.hpp"

namespace warpfuzz::libraries {
namespace {

struct VectorArgument {
  const void* first;
  int64_t increment;
};

std::vector<std::byte> encoded(Number number, DataType type) {
  Values values(1, 1, true);
  values.set(0, number);
  return values.encoded_as(type);
}

Matrix lone_vector(DataType type, int64_t n, VectorArgument x) {
  return Matrix::vector("x", x.first, type, n > 0 && x.increment > 0 ? n : 0, x.increment);
}

int call_axpy(const char* api, void* handle, DataType type, int64_t n, const void* alpha, VectorArgument x,
              VectorArgument y) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    if (n <= 0) return;
    blas.submit(context, [factor = blas.scalar(context, "alpha", alpha, type),
                          from = Matrix::vector("x", x.first, type, n, x.increment),
                          to = written_vector(context, "y", y.first, type, n, y.increment)](
                             RoutineMemory& memory) { axpy(memory, factor, from, to); });
  });
}

int call_scal(const char* api, void* handle, DataType type, DataType of_alpha, int64_t n, const void* alpha,
              VectorArgument x) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    const Matrix vector = lone_vector(type, n, x);
    if (vector.rows() == 0) return;
    const Scalar factor = blas.scalar(context, "alpha", alpha, of_alpha);
    blas.submit(context, [=](RoutineMemory& memory) { scal(memory, factor, vector); });
  });
}

int call_move(const char* api, void* handle, DataType type, bool swaps, int64_t n, VectorArgument x,
              VectorArgument y) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    if (n <= 0) return;
    const Matrix from = swaps ? written_vector(context, "x", x.first, type, n, x.increment)
                              : Matrix::vector("x", x.first, type, n, x.increment);
    const Matrix to = written_vector(context, "y", y.first, type, n, y.increment);
    blas.submit(context,
                [=](RoutineMemory& memory) { (swaps ? swap_vectors : copy_vector)(memory, from, to); });
  });
}

int call_dot(const char* api, void* handle, DataType type, bool conjugates, int64_t n, VectorArgument x,
             VectorArgument y, void* result) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    Matrix left = Matrix::vector("x", x.first, type, std::max<int64_t>(n, 0), x.increment);
    const Matrix right = Matrix::vector("y", y.first, type, std::max<int64_t>(n, 0), y.increment);
    left.is_conjugated = conjugates;
    blas.submit_for(context, result, size_of(type), [=](RoutineMemory& memory) {
      const Values first = left.load(memory);
      return encoded(dot(first, right.load(memory)), type);
    });
  });
}

int call_norm(const char* api, void* handle, DataType type, double (*norm)(const Values&), int64_t n,
              VectorArgument x, void* result) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    const DataType real = type == DataType::F32 || type == DataType::C32 ? DataType::F32 : DataType::F64;
    blas.submit_for(context, result, size_of(real),
                    [=, vector = lone_vector(type, n, x)](RoutineMemory& memory) {
                      return encoded(norm(vector.load(memory)), real);
                    });
  });
}

int call_extreme(const char* api, void* handle, DataType type, bool largest, int64_t n, VectorArgument x,
                 void* result, size_t size) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    blas.submit_for(context, result, size, [=, vector = lone_vector(type, n, x)](RoutineMemory& memory) {
      // CUDA's hosts are little-endian.
      const int64_t position = position_of_extreme(vector.load(memory), largest);
      std::vector<std::byte> bytes(size);
      std::memcpy(bytes.data(), &position, size);
      return bytes;
    });
  });
}

}  // namespace

Matrix written_vector(const Context& context, const char* name, const void* first, DataType type,
                      int64_t count, int64_t increment) {
  if (increment == 0 && count > 1) refuse_argument(context, "an increment of 0 for a vector that it writes");
  return Matrix::vector(name, first, type, count, increment);
}

#define WARPFUZZ_AXPY(name, Size, type)                                                           \
  extern "C" int name(void* handle, Size n, const void* alpha, const void* x, Size incx, void* y, \
                      Size incy) {                                                                \
    return call_axpy(#name, handle, type, n, alpha, {x, incx}, {y, incy});                        \
  }
#define WARPFUZZ_SCAL_BY(name, Size, type, of_alpha)                                 \
  extern "C" int name(void* handle, Size n, const void* alpha, void* x, Size incx) { \
    return call_scal(#name, handle, type, of_alpha, n, alpha, {x, incx});            \
  }
#define WARPFUZZ_SCAL(name, Size, type) WARPFUZZ_SCAL_BY(name, Size, type, type)
#define WARPFUZZ_MOVE(name, Size, type, swaps)                                        \
  extern "C" int name(void* handle, Size n, void* x, Size incx, void* y, Size incy) { \
    return call_move(#name, handle, type, swaps, n, {x, incx}, {y, incy});            \
  }
#define WARPFUZZ_COPY(name, Size, type) WARPFUZZ_MOVE(name, Size, type, false)
#define WARPFUZZ_SWAP(name, Size, type) WARPFUZZ_MOVE(name, Size, type, true)
#define WARPFUZZ_DOT(name, Size, type, conjugates)                                              \
  extern "C" int name(void* handle, Size n, const void* x, Size incx, const void* y, Size incy, \
                      void* result) {                                                           \
    return call_dot(#name, handle, type, conjugates, n, {x, incx}, {y, incy}, result);          \
  }
#define WARPFUZZ_NORM(name, Size, type, norm)                                         \
  extern "C" int name(void* handle, Size n, const void* x, Size incx, void* result) { \
    return call_norm(#name, handle, type, norm, n, {x, incx}, result);                \
  }
#define WARPFUZZ_EXTREME(name, Size, type, largest)                                    \
  extern "C" int name(void* handle, Size n, const void* x, Size incx, void* result) {  \
    return call_extreme(#name, handle, type, largest, n, {x, incx}, result, sizeof n); \
  }
#define WARPFUZZ_MEASURES(of_norm, of_position, type)                              \
  WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_NORM, cublas##of_norm##nrm2_v2, type, nrm2)        \
  WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_NORM, cublas##of_norm##asum_v2, type, asum)        \
  WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_EXTREME, cublas##of_position##amax_v2, type, true) \
  WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_EXTREME, cublas##of_position##amin_v2, type, false)

WARPFUZZ_EACH_TYPE(WARPFUZZ_AXPY, axpy_v2)
WARPFUZZ_EACH_TYPE(WARPFUZZ_SCAL, scal_v2)
WARPFUZZ_EACH_TYPE(WARPFUZZ_COPY, copy_v2)
WARPFUZZ_EACH_TYPE(WARPFUZZ_SWAP, swap_v2)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_SCAL_BY, cublasCsscal_v2, DataType::C32, DataType::F32)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_SCAL_BY, cublasZdscal_v2, DataType::C64, DataType::F64)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_DOT, cublasSdot_v2, DataType::F32, false)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_DOT, cublasDdot_v2, DataType::F64, false)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_DOT, cublasCdotu_v2, DataType::C32, false)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_DOT, cublasCdotc_v2, DataType::C32, true)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_DOT, cublasZdotu_v2, DataType::C64, false)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_DOT, cublasZdotc_v2, DataType::C64, true)
WARPFUZZ_MEASURES(S, Is, DataType::F32)
WARPFUZZ_MEASURES(D, Id, DataType::F64)
WARPFUZZ_MEASURES(Sc, Ic, DataType::C32)
WARPFUZZ_MEASURES(Dz, Iz, DataType::C64)

}  // namespace warpfuzz::libraries
