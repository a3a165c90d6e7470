// These misuse the libraries, or need a kernel to wait, so they are disabled: CMakeLists.txt runs each alone
// under `warpfuzz run`, and says what must come of it.
#include <cublasLt.h>

#include "libraries/kernels.hpp"
#include "libraries/sparse.hpp"

namespace libraries {
namespace {

class Emulated : public WithSparse {
 protected:
  Emulated() { fill(c, 4, 0); }

  void gemm(const void* left, int lda, int ldc, const float* beta = &kZero) {
    cublasSgemm(blas, kN, kN, 2, 2, 2, &kOne, static_cast<const float*>(left), lda, a, 2, beta, c, ldc);
  }
  void spmv_with(const Numbers& offsets, const Numbers& columns) {
    const Buffer on_offsets = integers(offsets), on_columns = integers(columns);
    cusparseSpMatDescr_t matrix = nullptr;
    cusparseCreateCsr(&matrix, 2, 2, 2, on_offsets, on_columns, a, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                      CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
    spmv(kN, &kOne, matrix, vector(a, 2), &kZero, vector(c, 2));
  }
  void lt_with(cublasLtMatmulDescAttributes_t attribute, int value) {
    cublasLtMatmulDesc_t product = nullptr;
    cublasLtMatrixLayout_t square = nullptr;
    cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(product, attribute, &value, sizeof value);
    cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 2, 2, 2);
    cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(blas), product, &kOne, a, square, a, square, &kZero, c,
                   square, c, square, nullptr, nullptr, 0, nullptr);
  }

  Buffer a = floats({1, 2, 3, 4});
  Buffer c = Buffer::unset(CUDA_R_32F, 4);
};

TEST_F(Emulated, DISABLED_WrongLeadingDimension) { gemm(a, 3, 2); }

TEST_F(Emulated, DISABLED_ResultOverruns) { gemm(a, 2, 3); }

TEST_F(Emulated, DISABLED_BatchOverruns) {
  cublasSgemmStridedBatched(blas, kN, kN, 1, 1, 1, &kOne, a, 1, 1, a, 1, 2, &kZero, c, 1, 1, 3);
}

TEST_F(Emulated, DISABLED_ResultOverlapsAFactor) { gemm(c, 2, 2); }

TEST_F(Emulated, DISABLED_ResultsOfABatchOverlap) {
  cublasSgemmStridedBatched(blas, kN, kN, 2, 1, 1, &kOne, a, 2, 2, a, 1, 1, &kZero, c, 2, 1, 2);
}

TEST_F(Emulated, DISABLED_HostOperand) {
  const float on_host[4] = {};
  gemm(on_host, 2, 2);
}

TEST_F(Emulated, DISABLED_DeviceScalarInHostMode) { gemm(a, 2, 2, a); }

TEST_F(Emulated, DISABLED_MisalignedOperand) {
  gemm(static_cast<char*>(floats(Numbers(5)).data()) + 2, 2, 2);
}

TEST_F(Emulated, DISABLED_FreedOperand) {
  const void* freed = floats({1, 2, 3, 4}).data();
  gemm(freed, 2, 2);
}

TEST_F(Emulated, DISABLED_DestroyedHandle) {
  cublasDestroy(blas);
  gemm(a, 2, 2);
  blas = nullptr;
}

TEST_F(Emulated, DISABLED_UnsetAddend) {
  c = Buffer::unset(CUDA_R_32F, 4);
  fill(c, 3, 0);
  gemm(a, 2, 2, &kOne);
}

TEST_F(Emulated, DISABLED_CopyKeepsBytesUnset) {
  cublasScopy(blas, 2, Buffer::unset(CUDA_R_32F, 2), 1, a, 2);
  gemm(a, 2, 2);
}

TEST_F(Emulated, DISABLED_RaceWithAKernel) {
  fill(a, 4, 1, stream);
  gemm(a, 2, 2);
}

TEST_F(Emulated, DISABLED_OperandOfAnotherDevice) {
  cudaSetDevice(1);
  const Buffer elsewhere = floats({1, 2, 3, 4});
  cudaSetDevice(0);
  gemm(elsewhere, 2, 2);
}

TEST_F(Emulated, DISABLED_ColumnOutsideTheMatrix) { spmv_with({0, 1, 2}, {0, 2}); }

TEST_F(Emulated, DISABLED_DecreasingOffsets) { spmv_with({0, 2, 1}, {0, 1}); }

TEST_F(Emulated, DISABLED_OtherRoutine) {
  cublasStrsm(blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, kN, CUBLAS_DIAG_UNIT, 2, 2, &kOne, a, 2, c, 2);
}

TEST_F(Emulated, DISABLED_OtherEpilogue) { lt_with(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BGRADB); }

TEST_F(Emulated, DISABLED_OtherAttribute) { lt_with(CUBLASLT_MATMUL_DESC_TRANSC, kT); }

TEST_F(Emulated, DISABLED_WaitsBehindASuspendedKernel) {
  const Buffer flag = floats({0});
  cublasSetStream(blas, stream);
  store_after_flag(a, 5, flag, stream);
  gemm(a, 2, 2);
  cudaMemcpy(flag, &kOne, sizeof kOne, cudaMemcpyDefault);
  EXPECT_EQ(c.numbers(), (Numbers{31, 18, 27, 22}));
}

}  // namespace
}  // namespace libraries
