#include <cmath>

#include "libraries/buffer.hpp"

namespace libraries {
namespace {

/// Three products of a 3 by 4 and a 4 by 5 matrix, in padded storage that also holds their transposes.
struct Products {
  static constexpr int kLeading = 8;
  static constexpr int kStride = 48;
  static constexpr int kCount = 3;

  Products(cudaDataType input, cudaDataType output, cudaDataType scale)
      : a(input, pattern(input, kStride * kCount, 1)),
        b(input, pattern(input, kStride * kCount, 2)),
        c(output, pattern(output, kStride * kCount, 3)),
        alpha(Buffer::scalar(scale, {2, 1})),
        beta(Buffer::scalar(scale, {-1, 2})),
        expected(c.numbers()) {}
  explicit Products(cudaDataType type) : Products(type, type, type) {}

  /// The pointers to the matrices of a batch, last first.
  static std::shared_ptr<void> pointers(const Buffer& buffer) {
    void* host[] = {buffer.data(size_t{2} * kStride), buffer.data(kStride), buffer.data()};
    void* device = nullptr;
    EXPECT_OK(cudaMalloc(&device, sizeof host));
    EXPECT_OK(cudaMemcpy(device, static_cast<void*>(host), sizeof host, cudaMemcpyDefault));
    return {device, cudaFree};
  }

  void expect(int count, cublasOperation_t of_a, cublasOperation_t of_b) {
    const Numbers left = a.numbers();
    const Numbers right = b.numbers();
    for (int first = 0; first < count * kStride; first += kStride) {
      multiply(3, 5, 4, alpha.numbers()[0], {&left[first], kLeading, of_a}, {&right[first], kLeading, of_b},
               beta.numbers()[0], &expected[first], kLeading);
    }
    EXPECT_EQ(c.numbers(), expected) << "operations " << of_a << " and " << of_b;
  }

  Buffer a, b, c, alpha, beta;
  Numbers expected;
};

class Blas : public WithBlas {
 protected:
  template <class T>
  void check_gemms(cudaDataType type, auto gemm, auto gemm_64, auto strided, auto batched) {
    SCOPED_TRACE(type);
    for (const cublasOperation_t of_a : {kN, kT, kC}) {
      for (const cublasOperation_t of_b : {kN, kT, kC}) {
        Products p(type);
        EXPECT_OK(gemm(blas, of_a, of_b, 3, 5, 4, p.alpha, p.a, 8, p.b, 8, p.beta, p.c, 8));
        p.expect(1, of_a, of_b);
      }
    }
    Products p(type);
    EXPECT_OK(gemm_64(blas, kN, kN, 3, 5, 4, p.alpha, p.a, 8, p.b, 8, p.beta, p.c, 8));
    p.expect(1, kN, kN);
    EXPECT_OK(strided(blas, kT, kN, 3, 5, 4, p.alpha, p.a, 8, 48, p.b, 8, 48, p.beta, p.c, 8, 48, 3));
    p.expect(3, kT, kN);
    const auto a = Products::pointers(p.a), b = Products::pointers(p.b), c = Products::pointers(p.c);
    EXPECT_OK(batched(blas, kN, kT, 3, 5, 4, p.alpha, static_cast<T**>(a.get()), 8, static_cast<T**>(b.get()),
                      8, p.beta, static_cast<T**>(c.get()), 8, 3));
    p.expect(3, kN, kT);
  }

  void check_gemv_and_geam(cudaDataType type, auto gemv, auto geam) {
    SCOPED_TRACE(type);
    for (const cublasOperation_t operation : {kN, kT, kC}) {
      Products p(type);
      const Numbers a = p.a.numbers(), b = p.b.numbers();
      const Number alpha = p.alpha.numbers()[0], beta = p.beta.numbers()[0];
      const int rows = operation == kN ? 3 : 4;
      EXPECT_OK(gemv(blas, operation, 3, 4, p.alpha, p.a, 8, p.b, 2, p.beta, p.c, 1));
      multiply(rows, 1, 7 - rows, alpha, {a.data(), 8, operation}, {b.data(), 2, kT}, beta, p.expected.data(),
               8);
      EXPECT_EQ(p.c.numbers(), p.expected);
      EXPECT_OK(geam(blas, operation, kT, 3, 4, p.alpha, p.a, 8, p.beta, p.b, 5, p.c, 6));
      for (int i = 0; i < 12; ++i) {
        p.expected[i % 3 + i / 3 * 6] = alpha * View{a.data(), 8, operation}.at(i % 3, i / 3) +
                                        beta * View{b.data(), 5, kT}.at(i % 3, i / 3);
      }
      EXPECT_EQ(p.c.numbers(), p.expected);
    }
  }
};

TEST_F(Blas, GemmInEachTypeAndForm) {
  check_gemms<float>(CUDA_R_32F, cublasSgemm, cublasSgemm_64, cublasSgemmStridedBatched, cublasSgemmBatched);
  check_gemms<double>(CUDA_R_64F, cublasDgemm, cublasDgemm_64, cublasDgemmStridedBatched, cublasDgemmBatched);
  check_gemms<__half>(CUDA_R_16F, cublasHgemm, cublasHgemm_64, cublasHgemmStridedBatched, cublasHgemmBatched);
  check_gemms<cuComplex>(CUDA_C_32F, cublasCgemm, cublasCgemm_64, cublasCgemmStridedBatched,
                         cublasCgemmBatched);
  check_gemms<cuDoubleComplex>(CUDA_C_64F, cublasZgemm, cublasZgemm_64, cublasZgemmStridedBatched,
                               cublasZgemmBatched);
}

TEST_F(Blas, GemmExInMixedTypes) {
  struct Types {
    cublasComputeType_t compute;
    cudaDataType scale, input, output;
  };
  for (const auto [compute, scale, in, out] :
       {Types{CUBLAS_COMPUTE_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F},
        {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_16F},
        {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16F, CUDA_R_32F},
        {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_16BF, CUDA_R_16BF},
        {CUBLAS_COMPUTE_32F_PEDANTIC, CUDA_R_32F, CUDA_R_16BF, CUDA_R_32F},
        {CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_8I, CUDA_R_32F},
        {CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F},
        {CUBLAS_COMPUTE_32F, CUDA_C_32F, CUDA_C_32F, CUDA_C_32F},
        {CUBLAS_COMPUTE_32I, CUDA_R_32I, CUDA_R_8I, CUDA_R_32I},
        {CUBLAS_COMPUTE_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F}}) {
    SCOPED_TRACE(testing::Message() << compute << ": " << in << " to " << out);
    Products p(in, out, scale);
    const cublasGemmAlgo_t any = CUBLAS_GEMM_DEFAULT;
    EXPECT_OK(cublasGemmEx(blas, kT, kN, 3, 5, 4, p.alpha, p.a, in, 8, p.b, in, 8, p.beta, p.c, out, 8,
                           compute, any));
    p.expect(1, kT, kN);
    EXPECT_OK(cublasGemmStridedBatchedEx(blas, kT, kN, 3, 5, 4, p.alpha, p.a, in, 8, 48, p.b, in, 8, 48,
                                         p.beta, p.c, out, 8, 48, 3, compute, any));
    p.expect(3, kT, kN);
    const auto a = Products::pointers(p.a), b = Products::pointers(p.b), c = Products::pointers(p.c);
    EXPECT_OK(cublasGemmBatchedEx(blas, kT, kN, 3, 5, 4, p.alpha, static_cast<void**>(a.get()), in, 8,
                                  static_cast<void**>(b.get()), in, 8, p.beta, static_cast<void**>(c.get()),
                                  out, 8, 3, compute, any));
    p.expect(3, kT, kN);
  }
  Products p(CUDA_R_16F, CUDA_R_32F, CUDA_R_32F);
  EXPECT_OK(cublasSgemmEx(blas, kN, kT, 3, 5, 4, p.alpha, p.a, CUDA_R_16F, 8, p.b, CUDA_R_16F, 8, p.beta, p.c,
                          CUDA_R_32F, 8));
  p.expect(1, kN, kT);
  // Programs from before CUDA 11 name the precision by a data type.
  Products old(CUDA_R_64F);
  EXPECT_OK(cublasGemmEx(blas, kT, kN, 3, 5, 4, old.alpha, old.a, CUDA_R_64F, 8, old.b, CUDA_R_64F, 8,
                         old.beta, old.c, CUDA_R_64F, 8, static_cast<cublasComputeType_t>(CUDA_R_64F),
                         CUBLAS_GEMM_DEFAULT));
  old.expect(1, kT, kN);
}

TEST_F(Blas, NarrowResultsRoundToNearestEven) {
  for (const auto& [type, top] : {std::pair(CUDA_R_16F, 2048.0), {CUDA_R_16BF, 256.0}}) {
    const Buffer a(type, {top, top, 1, 3}), b(type, {1, 1}), c = Buffer::unset(type, 2);
    EXPECT_OK(cublasGemmEx(blas, kN, kN, 2, 1, 2, &kOne, a, type, 2, b, type, 2, &kZero, c, type, 2,
                           CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    EXPECT_EQ(c.numbers(), (Numbers{top, top + 4}));
  }
}

TEST_F(Blas, GemvAndGeamInEachType) {
  check_gemv_and_geam(CUDA_R_32F, cublasSgemv, cublasSgeam);
  check_gemv_and_geam(CUDA_R_64F, cublasDgemv, cublasDgeam);
  check_gemv_and_geam(CUDA_C_32F, cublasCgemv, cublasCgeam);
  check_gemv_and_geam(CUDA_C_64F, cublasZgemv, cublasZgeam);
}

TEST_F(Blas, GemvAndGerTakeIncrementsBelowOne) {
  const Buffer a = floats({1, 2, 3, 4}), x = floats({10, 1}), y = floats({0, 7, 0});
  EXPECT_OK(cublasSgemv(blas, kN, 2, 2, &kOne, a, 2, x, -1, &kZero, y, -2));
  EXPECT_EQ(y.numbers(), (Numbers{42, 7, 31}));
  EXPECT_OK(cublasSger(blas, 2, 2, &kOne, x, -1, y, 1, a, 2));
  EXPECT_EQ(a.numbers(), (Numbers{43, 422, 10, 74}));
  EXPECT_OK(cublasSgemv(blas, kT, 2, 2, &kOne, a, 2, x, 0, &kZero, y, 1));
  EXPECT_EQ(y.numbers(), (Numbers{4650, 840, 31}));
}

TEST_F(Blas, AResultMayLieBetweenTheColumnsOfAFactor) {
  const Buffer all = floats({1, 2, 0, 0, 3, 4, 0, 0});
  EXPECT_OK(
      cublasSgemm(blas, kN, kN, 2, 2, 2, &kOne, all, 4, all, 4, &kZero, static_cast<float*>(all.data(2)), 4));
  EXPECT_EQ(all.numbers(), (Numbers{1, 2, 7, 10, 3, 4, 15, 22}));
}

TEST_F(Blas, AZeroFactorLeavesItsOperandsUnread) {
  const Buffer a = floats({1, 2, 3, 4}), nans = floats(Numbers(4, NAN)), unset = Buffer::unset(CUDA_R_32F, 4);
  const Buffer c = floats(Numbers(4, NAN)), d = Buffer::unset(CUDA_R_32F, 4);
  const float two = 2;
  for (const Buffer& result : {c, d}) {
    EXPECT_OK(cublasSgemm(blas, kN, kN, 2, 2, 2, &kOne, a, 2, a, 2, &kZero, result, 2));
    EXPECT_EQ(result.numbers(), (Numbers{7, 10, 15, 22}));
  }
  EXPECT_OK(cublasSgemm(blas, kN, kN, 2, 2, 2, &kZero, nans, 2, unset, 2, &two, c, 2));
  EXPECT_OK(cublasSgemm(blas, kN, kN, 2, 2, 0, &kOne, nans, 2, unset, 2, &two, c, 2));
  EXPECT_EQ(c.numbers(), (Numbers{28, 40, 60, 88}));
  EXPECT_OK(cublasSgeam(blas, kT, kN, 2, 2, &kOne, a, 2, &kZero, nullptr, 2, c, 2));
  EXPECT_EQ(c.numbers(), (Numbers{1, 3, 2, 4}));
}

TEST_F(Blas, InvalidArgumentsGiveAStatus) {
  const Buffer a = floats(Numbers(16, 1)), c = floats(Numbers(16, 5));
  const auto gemm = [&](cublasHandle_t handle, cublasOperation_t of_a, int m, int lda, int ldb, int ldc) {
    return cublasSgemm(handle, of_a, kN, m, 2, 3, &kOne, a, lda, a, ldb, &kZero, c, ldc);
  };
  const cublasStatus_t invalid = CUBLAS_STATUS_INVALID_VALUE;
  EXPECT_EQ(gemm(nullptr, kN, 2, 2, 3, 2), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(gemm(blas, CUBLAS_OP_CONJG, 2, 3, 3, 2), invalid);
  EXPECT_EQ(gemm(blas, kN, -1, 2, 3, 2), invalid);
  EXPECT_EQ(gemm(blas, kN, 2, 1, 3, 2), invalid);
  EXPECT_EQ(gemm(blas, kT, 2, 2, 3, 2), invalid);
  EXPECT_EQ(gemm(blas, kN, 2, 2, 2, 2), invalid);
  EXPECT_EQ(gemm(blas, kN, 2, 2, 3, 1), invalid);
  EXPECT_OK(gemm(blas, kN, 0, 1, 3, 1));
  EXPECT_EQ(cublasSgemm(blas, kN, kN, 2, 2, 2, nullptr, a, 2, a, 2, &kZero, c, 2), invalid);
  EXPECT_EQ(cublasSgemmStridedBatched(blas, kN, kN, 2, 2, 2, &kOne, a, 2, 4, a, 2, 4, &kZero, c, 2, 4, -1),
            invalid);
  EXPECT_EQ(cublasSgeam(blas, kT, kN, 2, 2, &kOne, c, 2, &kOne, a, 2, c, 2), invalid);
  EXPECT_EQ(cublasGemmEx(blas, kN, kN, 2, 2, 2, &kOne, a, CUDA_R_32F, 2, a, CUDA_R_32F, 2, &kZero, c,
                         CUDA_R_16F, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
            CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(cublasGemmEx(blas, kN, kN, 2, 2, 2, &kOne, a, CUDA_R_32F, 2, a, CUDA_R_32F, 2, &kZero, c,
                         CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, static_cast<cublasGemmAlgo_t>(24)),
            invalid);
  EXPECT_EQ(c.numbers(), Numbers(16, 5));
  EXPECT_OK(cudaGetLastError());
  EXPECT_STREQ(cublasGetStatusName(invalid), "CUBLAS_STATUS_INVALID_VALUE");
}

}  // namespace
}  // namespace libraries
