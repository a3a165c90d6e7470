#pragma once

#include <cusparse.h>

#include "libraries/buffer.hpp"

namespace libraries {

class WithSparse : public WithBlas {
 protected:
  WithSparse() { EXPECT_OK(cusparseCreate(&sparse)); }
  ~WithSparse() override {
    for (cusparseDnVecDescr_t made : vectors) EXPECT_OK(cusparseDestroyDnVec(made));
    EXPECT_OK(cusparseDestroy(sparse));
  }

  cusparseDnVecDescr_t vector(const Buffer& values, int size, cudaDataType type = CUDA_R_32F) {
    EXPECT_OK(cusparseCreateDnVec(&vectors.emplace_back(), size, values, type));
    return vectors.back();
  }

  /// cuBLAS and cuSPARSE give their operations the same numbers.
  cusparseStatus_t spmv(cublasOperation_t operation, const void* alpha, cusparseSpMatDescr_t a,
                        cusparseDnVecDescr_t x, const void* beta, cusparseDnVecDescr_t y,
                        cudaDataType type = CUDA_R_32F) {
    const auto of_a = static_cast<cusparseOperation_t>(operation);
    size_t size = 0;
    cusparseSpMV_bufferSize(sparse, of_a, alpha, a, x, beta, y, type, CUSPARSE_SPMV_ALG_DEFAULT, &size);
    const Buffer workspace = Buffer::unset(CUDA_R_8I, size + 1);
    cudaDeviceSynchronize();
    return cusparseSpMV(sparse, of_a, alpha, a, x, beta, y, type, CUSPARSE_SPMV_ALG_DEFAULT, workspace);
  }

  cusparseHandle_t sparse = nullptr;
  std::vector<cusparseDnVecDescr_t> vectors;
};

}  // namespace libraries
