#include <cublasLt.h>

#include <cmath>

#include "libraries/buffer.hpp"

namespace libraries {
namespace {

class Lt : public WithBlas {
 protected:
  Lt() {
    EXPECT_OK(cublasLtCreate(&lt));
    EXPECT_OK(cublasLtMatmulDescCreate(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    EXPECT_OK(cublasLtMatmulPreferenceCreate(&preference));
  }
  ~Lt() override {
    for (cublasLtMatrixLayout_t made : layouts) EXPECT_OK(cublasLtMatrixLayoutDestroy(made));
    EXPECT_OK(cublasLtMatmulPreferenceDestroy(preference));
    EXPECT_OK(cublasLtMatmulDescDestroy(product));
    EXPECT_OK(cublasLtDestroy(lt));
  }

  cublasLtMatrixLayout_t layout(cudaDataType type, int rows, int columns, int leading) {
    EXPECT_OK(cublasLtMatrixLayoutCreate(&layouts.emplace_back(), type, rows, columns, leading));
    return layouts.back();
  }
  void set(cublasLtMatmulDescAttributes_t attribute, auto value) {
    EXPECT_OK(cublasLtMatmulDescSetAttribute(product, attribute, static_cast<void*>(&value), sizeof value));
  }
  void set_in_all_layouts(cublasLtMatrixLayoutAttribute_t attribute, auto value) {
    for (cublasLtMatrixLayout_t made : layouts)
      EXPECT_OK(cublasLtMatrixLayoutSetAttribute(made, attribute, &value, sizeof value));
  }

  cublasLtHandle_t lt = nullptr;
  cublasLtMatmulDesc_t product = nullptr;
  cublasLtMatmulPreference_t preference = nullptr;
  std::vector<cublasLtMatrixLayout_t> layouts;
};

TEST_F(Lt, AProductWithEachEpilogue) {
  for (const cudaDataType type : {CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF}) {
    for (const cublasLtEpilogue_t epilogue :
         {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU,
          CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS}) {
      const Numbers a = pattern(type, 64, 1), b = pattern(type, 32, 2), bias = pattern(type, 8, 4);
      Numbers expected = pattern(type, 32, 3);
      const Buffer on_a(type, a), on_b(type, b), c(type, expected), on_bias(type, bias),
          d = Buffer::unset(type, 32);
      auto *of_a = layout(type, 8, 8, 8), *of_others = layout(type, 8, 4, 8);
      set(CUBLASLT_MATMUL_DESC_TRANSA, kT);
      set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER,
          (epilogue & CUBLASLT_EPILOGUE_BIAS) != 0 ? on_bias.data() : nullptr);
      const size_t workspace = 0;
      EXPECT_OK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                                     &workspace, sizeof workspace));
      cublasLtMatmulHeuristicResult_t best;
      int found = 0;
      EXPECT_OK(cublasLtMatmulAlgoGetHeuristic(lt, product, of_a, of_others, of_others, of_others, preference,
                                               1, &best, &found));
      ASSERT_EQ(found, 1);
      EXPECT_OK(best.state);
      const float alpha = 0.25;
      EXPECT_OK(cublasLtMatmul(lt, product, &alpha, on_a, of_a, on_b, of_others, &kOne, c, of_others, d,
                               of_others, &best.algo, nullptr, 0, stream));
      multiply(8, 4, 8, alpha, {a.data(), 8, kT}, {b.data(), 8}, 1, expected.data(), 8);
      const Numbers actual = d.numbers();
      for (size_t i = 0; i < actual.size(); ++i) {
        double x = expected[i].real() + ((epilogue & CUBLASLT_EPILOGUE_BIAS) != 0 ? bias[i % 8].real() : 0);
        if ((epilogue & CUBLASLT_EPILOGUE_RELU) != 0) x = std::max(x, 0.0);
        if ((epilogue & CUBLASLT_EPILOGUE_GELU) != 0) x *= std::erfc(-x / std::sqrt(2)) / 2;
        ASSERT_NEAR(actual[i].real(), x, type == CUDA_R_32F ? 1e-3 : 1e-2) << type << ", " << epilogue;
      }
    }
  }
}

TEST_F(Lt, ARowMajorBatchWithScalarsOnTheDevice) {
  const Buffer a = floats({1, 2, 3, 4, 5, 6, 0, 1, 0, 1, 0, 0}),
               b = floats({1, 0, 1, 1, 0, 2, 1, 2, 3, 4, 5, 6});
  const Buffer d = floats(Numbers(12, -1)), alpha = floats({2}), beta = floats({0});
  auto *of_a = layout(CUDA_R_32F, 2, 3, 3), *of_b = layout(CUDA_R_32F, 3, 2, 2),
       *of_d = layout(CUDA_R_32F, 2, 2, 3);
  set_in_all_layouts(CUBLASLT_MATRIX_LAYOUT_ORDER, CUBLASLT_ORDER_ROW);
  set_in_all_layouts(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 2);
  set_in_all_layouts(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, int64_t{6});
  set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
  // A handle of cuBLAS serves too.
  EXPECT_OK(cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(blas), product, alpha, a, of_a, b, of_b, beta,
                           d, of_d, d, of_d, nullptr, nullptr, 0, nullptr));
  EXPECT_EQ(d.numbers(), (Numbers{6, 16, -1, 18, 34, -1, 6, 8, -1, 2, 4, -1}));
}

TEST_F(Lt, AttributesReadBackAndInvalidOnesGiveAStatus) {
  const cublasStatus_t invalid = CUBLAS_STATUS_INVALID_VALUE;
  int64_t wide = 0;
  int narrow = 0;
  size_t written = 0;
  set(CUBLASLT_MATMUL_DESC_TRANSB, kT);
  EXPECT_OK(cublasLtMatmulDescGetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSB, &narrow, 4, &written));
  EXPECT_EQ(std::pair(narrow, written), std::pair(1, size_t{4}));
  auto *square = layout(CUDA_R_32F, 4, 4, 4), *tall = layout(CUDA_R_32F, 4, 2, 5);
  EXPECT_OK(cublasLtMatrixLayoutGetAttribute(tall, CUBLASLT_MATRIX_LAYOUT_LD, &wide, 8, &written));
  EXPECT_EQ(wide, 5);
  EXPECT_OK(cublasLtMatmulPreferenceGetAttribute(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                                                 &narrow, 4, &written));
  EXPECT_EQ(narrow, 256);
  EXPECT_EQ(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSB, &wide, 2), invalid);
  const Buffer a = floats(Numbers(20, 1)), d = floats(Numbers(16, 1));
  EXPECT_EQ(cublasLtMatmul(lt, product, &kOne, a, tall, a, square, &kZero, d, square, d, square, nullptr,
                           nullptr, 0, nullptr),
            invalid);
}

}  // namespace
}  // namespace libraries
