// cuBLAS's routines on matrices.
#include "cuda/libraries/cublas.hpp"

namespace warpfuzz::libraries {
namespace {

struct MatrixArgument {
  const void* first;
  DataType type;
  int64_t leading;
  Transposition transposition = Transposition::None;
  int64_t stride = 0;

  /// The sizes are those after the transposition.
  Matrix checked_as(const char* name, int64_t rows, int64_t columns) const {
    if (checked(transposition) != Transposition::None) std::swap(rows, columns);
    demand(rows >= 0 && columns >= 0 && leading >= std::max<int64_t>(rows, 1));
    return Matrix::column_major(name, first, type, rows, columns, leading).after(transposition);
  }
};

struct GemmArguments {
  int64_t m, n, k;
  const void* alpha;
  MatrixArgument a, b;
  const void* beta;
  MatrixArgument c;
  int64_t count = 1;
  bool has_pointers = false;
  std::optional<int> compute;    ///< Without it, all operands and factors have one type.
  std::optional<int> algorithm;  ///< The host has no use for it. Only cublasSgemmEx has `compute` without it.
};

constexpr int kComputeF32 = 68;

bool is_gemm_algorithm(int number) {
  return (number >= -1 && number <= 23) || (number >= 99 && number <= 115) || number == 999;
}

/// Programs from before CUDA 11 name the precision by a `cudaDataType`.
int as_compute_type(int given) {
  switch (static_cast<DataType>(given)) {
    case DataType::F16: return 64;
    case DataType::F32:
    case DataType::C32: return kComputeF32;
    case DataType::F64:
    case DataType::C64: return 70;
    case DataType::I32: return 72;
    default: return given;
  }
}

/// Integer products load four elements at a time.
void demand_whole_words(const MatrixArgument& matrix, bool has_pointers) {
  demand(matrix.leading % 4 == 0 && (has_pointers || device::address_of(matrix.first) % 4 == 0),
         Problem::NotSupported);
}

int call_gemm(const char* api, void* handle, const GemmArguments& given) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    const auto& [m, n, k, alpha, a, b, beta, c, count, has_pointers, compute, algorithm] = given;
    Product product = {.a = {a.checked_as("A", m, k), a.stride, has_pointers},
                       .b = {b.checked_as("B", k, n), b.stride, has_pointers},
                       .c = {c.checked_as("C", m, n), c.stride, has_pointers},
                       .count = count};
    demand(count >= 0 && is_gemm_algorithm(algorithm.value_or(0)));
    if (m == 0 || n == 0 || count == 0) return;
    const DataType scale =
        compute ? scale_type_for(context, as_compute_type(*compute), a.type, b.type, c.type) : c.type;
    demand(!compute || algorithm || scale == DataType::F32, Problem::NotSupported);
    if (scale == DataType::I32) {
      demand_whole_words(a, has_pointers);
      demand_whole_words(b, has_pointers);
    }
    demand(alpha != nullptr && beta != nullptr && c.first != nullptr);
    product.alpha = blas.scalar(context, "alpha", alpha, scale);
    product.beta = blas.scalar(context, "beta", beta, scale);
    blas.submit(context, std::move(product));
  });
}

int call_gemv(const char* api, void* handle, int64_t m, int64_t n, const void* alpha, const MatrixArgument& a,
              const void* x, int64_t incx, const void* beta, void* y, int64_t incy) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    if (m == 0 || n == 0) return;
    if (a.transposition != Transposition::None) std::swap(m, n);
    blas.submit(context, Product{.alpha = blas.scalar(context, "alpha", alpha, a.type),
                                 .beta = blas.scalar(context, "beta", beta, a.type),
                                 .a = {a.checked_as("A", m, n)},
                                 .b = {Matrix::vector("x", x, a.type, n, incx)},
                                 .c = {written_vector(context, "y", y, a.type, m, incy)}});
  });
}

int call_ger(const char* api, void* handle, int64_t m, int64_t n, const void* alpha, const void* x,
             int64_t incx, const void* y, int64_t incy, const MatrixArgument& a) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    const Matrix sum = a.checked_as("A", m, n);
    demand(incx != 0 && incy != 0);
    if (m == 0 || n == 0) return;
    blas.submit(context,
                Product{.alpha = blas.scalar(context, "alpha", alpha, a.type),
                        .beta = {1},
                        .a = {Matrix::vector("x", x, a.type, m, incx)},
                        .b = {Matrix::vector("y", y, a.type, n, incy).after(Transposition::Transpose)},
                        .c = {sum}});
  });
}

int call_geam(const char* api, void* handle, int64_t m, int64_t n, const void* alpha, const MatrixArgument& a,
              const void* beta, const MatrixArgument& b, const MatrixArgument& c) {
  return blas_call(api, handle, [&](Context& context, const BlasHandle& blas) {
    Sum sum = {.a = a.checked_as("A", m, n), .b = b.checked_as("B", m, n), .c = c.checked_as("C", m, n)};
    for (const MatrixArgument& term : {a, b})
      demand(term.first != c.first ||
             (term.leading == c.leading && term.transposition == Transposition::None));
    if (m == 0 || n == 0) return;
    demand(alpha != nullptr && beta != nullptr);
    sum.alpha = blas.scalar(context, "alpha", alpha, c.type);
    sum.beta = blas.scalar(context, "beta", beta, c.type);
    blas.submit(context, std::move(sum));
  });
}

}  // namespace

#define WARPFUZZ_GEMM_SIZES(Size) \
  void *handle, Transposition of_a, Transposition of_b, Size m, Size n, Size k, const void *alpha

#define WARPFUZZ_GEMM(name, Size, type)                                                                   \
  extern "C" int name(WARPFUZZ_GEMM_SIZES(Size), const void* a, Size lda, const void* b, Size ldb,        \
                      const void* beta, void* c, Size ldc) {                                              \
    return call_gemm(#name, handle,                                                                       \
                     {m, n, k, alpha, {a, type, lda, of_a}, {b, type, ldb, of_b}, beta, {c, type, ldc}}); \
  }
#define WARPFUZZ_GEMM_BATCHED(name, Size, type)                                                           \
  extern "C" int name(WARPFUZZ_GEMM_SIZES(Size), const void* a, Size lda, const void* b, Size ldb,        \
                      const void* beta, void* c, Size ldc, Size count) {                                  \
    return call_gemm(                                                                                     \
        #name, handle,                                                                                    \
        {m, n, k, alpha, {a, type, lda, of_a}, {b, type, ldb, of_b}, beta, {c, type, ldc}, count, true}); \
  }
#define WARPFUZZ_GEMM_STRIDED(name, Size, type)                                                            \
  extern "C" int name(WARPFUZZ_GEMM_SIZES(Size), const void* a, Size lda, int64_t a_stride, const void* b, \
                      Size ldb, int64_t b_stride, const void* beta, void* c, Size ldc, int64_t c_stride,   \
                      Size count) {                                                                        \
    return call_gemm(#name, handle,                                                                        \
                     {m,                                                                                   \
                      n,                                                                                   \
                      k,                                                                                   \
                      alpha,                                                                               \
                      {a, type, lda, of_a, a_stride},                                                      \
                      {b, type, ldb, of_b, b_stride},                                                      \
                      beta,                                                                                \
                      {c, type, ldc, {}, c_stride},                                                        \
                      count});                                                                             \
  }
#define WARPFUZZ_GEMM_IN(name, Size, compute)                                                             \
  extern "C" int name(WARPFUZZ_GEMM_SIZES(Size), const void* a, DataType a_type, Size lda, const void* b, \
                      DataType b_type, Size ldb, const void* beta, void* c, DataType c_type, Size ldc) {  \
    return call_gemm(#name, handle,                                                                       \
                     {m,                                                                                  \
                      n,                                                                                  \
                      k,                                                                                  \
                      alpha,                                                                              \
                      {a, a_type, lda, of_a},                                                             \
                      {b, b_type, ldb, of_b},                                                             \
                      beta,                                                                               \
                      {c, c_type, ldc},                                                                   \
                      1,                                                                                  \
                      false,                                                                              \
                      compute});                                                                          \
  }
#define WARPFUZZ_GEMM_EX(name, Size, count)                                                               \
  extern "C" int name(WARPFUZZ_GEMM_SIZES(Size), const void* a, DataType a_type, Size lda, const void* b, \
                      DataType b_type, Size ldb, const void* beta, void* c, DataType c_type, Size ldc,    \
                      int compute, int algorithm) {                                                       \
    return call_gemm(#name, handle,                                                                       \
                     {m,                                                                                  \
                      n,                                                                                  \
                      k,                                                                                  \
                      alpha,                                                                              \
                      {a, a_type, lda, of_a},                                                             \
                      {b, b_type, ldb, of_b},                                                             \
                      beta,                                                                               \
                      {c, c_type, ldc},                                                                   \
                      count,                                                                              \
                      false,                                                                              \
                      compute,                                                                            \
                      algorithm});                                                                        \
  }
#define WARPFUZZ_GEMM_BATCHED_EX(name, Size, has_pointers)                                                \
  extern "C" int name(WARPFUZZ_GEMM_SIZES(Size), const void* a, DataType a_type, Size lda, const void* b, \
                      DataType b_type, Size ldb, const void* beta, void* c, DataType c_type, Size ldc,    \
                      Size count, int compute, int algorithm) {                                           \
    return call_gemm(#name, handle,                                                                       \
                     {m,                                                                                  \
                      n,                                                                                  \
                      k,                                                                                  \
                      alpha,                                                                              \
                      {a, a_type, lda, of_a},                                                             \
                      {b, b_type, ldb, of_b},                                                             \
                      beta,                                                                               \
                      {c, c_type, ldc},                                                                   \
                      count,                                                                              \
                      has_pointers,                                                                       \
                      compute,                                                                            \
                      algorithm});                                                                        \
  }
#define WARPFUZZ_GEMM_STRIDED_EX(name, Size, has_pointers)                                                   \
  extern "C" int name(WARPFUZZ_GEMM_SIZES(Size), const void* a, DataType a_type, Size lda, int64_t a_stride, \
                      const void* b, DataType b_type, Size ldb, int64_t b_stride, const void* beta, void* c, \
                      DataType c_type, Size ldc, int64_t c_stride, Size count, int compute, int algorithm) { \
    return call_gemm(#name, handle,                                                                          \
                     {m,                                                                                     \
                      n,                                                                                     \
                      k,                                                                                     \
                      alpha,                                                                                 \
                      {a, a_type, lda, of_a, a_stride},                                                      \
                      {b, b_type, ldb, of_b, b_stride},                                                      \
                      beta,                                                                                  \
                      {c, c_type, ldc, {}, c_stride},                                                        \
                      count,                                                                                 \
                      has_pointers,                                                                          \
                      compute,                                                                               \
                      algorithm});                                                                           \
  }
#define WARPFUZZ_GEMV(name, Size, type)                                                                   \
  extern "C" int name(void* handle, Transposition of_a, Size m, Size n, const void* alpha, const void* a, \
                      Size lda, const void* x, Size incx, const void* beta, void* y, Size incy) {         \
    return call_gemv(#name, handle, m, n, alpha, {a, type, lda, of_a}, x, incx, beta, y, incy);           \
  }
#define WARPFUZZ_GER(name, Size, type)                                                           \
  extern "C" int name(void* handle, Size m, Size n, const void* alpha, const void* x, Size incx, \
                      const void* y, Size incy, void* a, Size lda) {                             \
    return call_ger(#name, handle, m, n, alpha, x, incx, y, incy, {a, type, lda});               \
  }
#define WARPFUZZ_GEAM(name, Size, type)                                                                      \
  extern "C" int name(void* handle, Transposition of_a, Transposition of_b, Size m, Size n,                  \
                      const void* alpha, const void* a, Size lda, const void* beta, const void* b, Size ldb, \
                      void* c, Size ldc) {                                                                   \
    return call_geam(#name, handle, m, n, alpha, {a, type, lda, of_a}, beta, {b, type, ldb, of_b},           \
                     {c, type, ldc});                                                                        \
  }

WARPFUZZ_EACH_TYPE(WARPFUZZ_GEMM, gemm_v2)
WARPFUZZ_EACH_TYPE(WARPFUZZ_GEMM_BATCHED, gemmBatched)
WARPFUZZ_EACH_TYPE(WARPFUZZ_GEMM_STRIDED, gemmStridedBatched)
WARPFUZZ_EACH_TYPE(WARPFUZZ_GEMV, gemv_v2)
WARPFUZZ_EACH_TYPE(WARPFUZZ_GEAM, geam)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GEMM, cublasHgemm, DataType::F16)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GEMM_BATCHED, cublasHgemmBatched, DataType::F16)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GEMM_STRIDED, cublasHgemmStridedBatched, DataType::F16)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GEMM_IN, cublasSgemmEx, kComputeF32)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GEMM_EX, cublasGemmEx, 1)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GEMM_BATCHED_EX, cublasGemmBatchedEx, true)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GEMM_STRIDED_EX, cublasGemmStridedBatchedEx, false)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GER, cublasSger_v2, DataType::F32)
WARPFUZZ_BOTH_WIDTHS(WARPFUZZ_GER, cublasDger_v2, DataType::F64)

}  // namespace warpfuzz::libraries
