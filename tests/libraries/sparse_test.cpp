#include <cmath>

#include "libraries/sparse.hpp"

namespace libraries {
namespace {

using Sparse = WithSparse;

/// A 3 by 4 matrix with an empty row and an empty column, in each format.
struct Sample {
  Sample(cudaDataType type, cusparseFormat_t format, cusparseIndexType_t index, int base)
      : dense({1, 0, -2, 0, 0, 0, 0, 0, 3, {2, is_complex(type) ? 1.0 : 0.0}, 0, 0}),
        outer(indices(index, base,
                      format == CUSPARSE_FORMAT_CSR   ? Numbers{0, 2, 2, 4}
                      : format == CUSPARSE_FORMAT_CSC ? Numbers{0, 2, 2, 3, 4}
                                                      : Numbers{0, 0, 2, 2})),
        inner(
            indices(index, base, format == CUSPARSE_FORMAT_CSC ? Numbers{0, 2, 2, 0} : Numbers{0, 3, 0, 2})),
        values(type,
               format == CUSPARSE_FORMAT_CSC ? Numbers{1, -2, 3, dense[9]} : Numbers{1, dense[9], -2, 3}) {
    const auto first = static_cast<cusparseIndexBase_t>(base);
    EXPECT_OK(format == CUSPARSE_FORMAT_COO
                  ? cusparseCreateCoo(&matrix, 3, 4, 4, outer, inner, values, index, first, type)
                  : (format == CUSPARSE_FORMAT_CSR ? cusparseCreateCsr : cusparseCreateCsc)(
                        &matrix, 3, 4, 4, outer, inner, values, index, index, first, type));
  }
  ~Sample() { EXPECT_OK(cusparseDestroySpMat(matrix)); }

  static Buffer indices(cusparseIndexType_t type, int base, Numbers numbers) {
    for (Number& number : numbers) number += base;
    return {type == CUSPARSE_INDEX_32I ? CUDA_R_32I : CUDA_R_64I, numbers};
  }

  Numbers dense;
  Buffer outer, inner, values;
  cusparseSpMatDescr_t matrix = nullptr;
};

/// Calls `check` with a sample of each type and format, and with each operation that the type has.
void for_each_sample(const std::function<void(cudaDataType, const Sample&, cublasOperation_t)>& check) {
  int turn = 0;
  for (const cudaDataType type : {CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F}) {
    for (const cusparseFormat_t format : {CUSPARSE_FORMAT_CSR, CUSPARSE_FORMAT_CSC, CUSPARSE_FORMAT_COO}) {
      const Sample sample(type, format, turn % 4 < 2 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I, turn % 2);
      ++turn;
      for (const cublasOperation_t operation : {kN, kT, kC}) {
        SCOPED_TRACE(testing::Message() << "type " << type << ", format " << format << ", op " << operation);
        if (operation != kC || (is_complex(type) && format != CUSPARSE_FORMAT_CSC))
          check(type, sample, operation);
      }
    }
  }
}

TEST_F(Sparse, SpmvInEachTypeAndFormat) {
  for_each_sample([&](cudaDataType type, const Sample& a, cublasOperation_t operation) {
    const int rows = operation == kN ? 3 : 4;
    const Numbers x = pattern(type, 7 - rows, 1);
    Numbers y = pattern(type, rows, 2);
    const Buffer on_x(type, x), on_y(type, y), alpha = Buffer::scalar(type, {2, 1}),
                                               beta = Buffer::scalar(type, -1);
    EXPECT_OK(
        spmv(operation, alpha, a.matrix, vector(on_x, 7 - rows, type), beta, vector(on_y, rows, type), type));
    multiply(rows, 1, 7 - rows, alpha.numbers()[0], {a.dense.data(), 3, operation}, {x.data(), 4}, -1,
             y.data(), 4);
    EXPECT_EQ(on_y.numbers(), y);
  });
}

TEST_F(Sparse, SpmmInEachTypeFormatAndOrder) {
  for_each_sample([&](cudaDataType type, const Sample& a, cublasOperation_t operation) {
    for (const cusparseOrder_t order : {CUSPARSE_ORDER_COL, CUSPARSE_ORDER_ROW}) {
      const int rows = operation == kN ? 3 : 4;
      const Numbers b = pattern(type, 20, 1);
      Numbers c = pattern(type, 20, 2);
      const Buffer on_b(type, b), on_c(type, c), alpha = Buffer::scalar(type, {2, 1}),
                                                 beta = Buffer::scalar(type, -1);
      cusparseDnMatDescr_t of_b = nullptr, of_c = nullptr;
      EXPECT_OK(cusparseCreateDnMat(&of_b, 2, 7 - rows, 5, on_b, type, order));
      EXPECT_OK(cusparseCreateDnMat(&of_c, rows, 2, 5, on_c, type, order));
      const auto call = [&](auto function, auto last) {
        return function(sparse, static_cast<cusparseOperation_t>(operation), CUSPARSE_OPERATION_TRANSPOSE,
                        alpha, a.matrix, of_b, beta, of_c, type, CUSPARSE_SPMM_ALG_DEFAULT, last);
      };
      size_t size = 0;
      EXPECT_OK(call(cusparseSpMM_bufferSize, &size));
      const Buffer workspace = Buffer::unset(CUDA_R_8I, size + 1);
      EXPECT_OK(call(cusparseSpMM_preprocess, workspace.data()));
      EXPECT_OK(call(cusparseSpMM, workspace.data()));
      const bool by_rows = order == CUSPARSE_ORDER_ROW;
      for (int j = 0; j < 2; ++j) {
        for (int i = 0; i < rows; ++i) {
          Number sum = 0;
          for (int l = 0; l < 7 - rows; ++l)
            sum +=
                View{a.dense.data(), 3, operation}.at(i, l) * View{b.data(), 5, by_rows ? kN : kT}.at(l, j);
          Number& element = c[by_rows ? 5 * i + j : 5 * j + i];
          element = alpha.numbers()[0] * sum - element;
        }
      }
      EXPECT_EQ(on_c.numbers(), c);
      EXPECT_OK(cusparseDestroyDnMat(of_b));
      EXPECT_OK(cusparseDestroyDnMat(of_c));
    }
  });
}

TEST_F(Sparse, SpmvReadsOnlyTheElementsThatItsIndicesName) {
  const Sample a(CUDA_R_16F, CUSPARSE_FORMAT_CSR, CUSPARSE_INDEX_32I, 0);
  const Buffer x = Buffer::unset(CUDA_R_16F, 4), y = Buffer::unset(CUDA_R_32F, 3), twos(CUDA_R_16F, {2, 2});
  cudaMemcpy(x, twos, 2, cudaMemcpyDefault);
  cudaMemcpy(x.data(2), twos, 4, cudaMemcpyDefault);
  const Buffer alpha = floats({1}), beta = floats({0});
  EXPECT_OK(cusparseSetStream(sparse, stream));
  EXPECT_OK(cusparseSetPointerMode(sparse, CUSPARSE_POINTER_MODE_DEVICE));
  EXPECT_OK(spmv(kN, alpha, a.matrix, vector(x, 4, CUDA_R_16F), beta, vector(y, 3)));
  EXPECT_EQ(y.numbers(), (Numbers{6, 0, 2}));
}

TEST_F(Sparse, AZeroAlphaHidesNansOnlyIfTheHostGivesIt) {
  const Sample a(CUDA_R_32F, CUSPARSE_FORMAT_CSR, CUSPARSE_INDEX_32I, 0);
  const Buffer nans = floats(Numbers(4, NAN)), zero = floats({0});
  for (const bool on_device : {false, true}) {
    const Buffer y = floats({1, 1, 1});
    const void* factor = on_device ? zero.data(0) : static_cast<const void*>(&kZero);
    EXPECT_OK(cusparseSetPointerMode(sparse,
                                     on_device ? CUSPARSE_POINTER_MODE_DEVICE : CUSPARSE_POINTER_MODE_HOST));
    EXPECT_OK(spmv(kN, factor, a.matrix, vector(nans, 4), factor, vector(y, 3)));
    EXPECT_EQ(std::isnan(y.numbers()[0].real()), on_device);
    EXPECT_EQ(y.numbers()[1], 0.0);
  }
}

TEST_F(Sparse, DescriptorsTakeNewValues) {
  const Sample a(CUDA_R_32F, CUSPARSE_FORMAT_COO, CUSPARSE_INDEX_32I, 0);
  const Buffer values = floats({1, 2, 3, 4}), x = floats({1, 0, 10, 100}), y = floats({0, 0, 0});
  cusparseDnVecDescr_t of_x = vector(values, 4);
  EXPECT_OK(cusparseSpMatSetValues(a.matrix, values));
  EXPECT_OK(cusparseDnVecSetValues(of_x, x));
  EXPECT_OK(spmv(kN, &kOne, a.matrix, of_x, &kZero, vector(y, 3)));
  EXPECT_EQ(y.numbers(), (Numbers{201, 0, 43}));
}

TEST_F(Sparse, SpgemmKeepsEntriesThatCancelAndSortsItsRows) {
  for (const int base : {0, 1}) {
    const Sample b(CUDA_R_32F, CUSPARSE_FORMAT_CSR, CUSPARSE_INDEX_32I, base);
    const auto index = CUSPARSE_INDEX_32I;
    const auto first = static_cast<cusparseIndexBase_t>(base);
    const Buffer offsets = Sample::indices(index, base, {0, 2, 3}),
                 columns = Sample::indices(index, base, {0, 2, 1});
    const Buffer values = floats({2, 1, 5}), c_offsets = Buffer::unset(CUDA_R_32I, 3);
    cusparseSpMatDescr_t a = nullptr, c = nullptr;
    cusparseSpGEMMDescr_t plan = nullptr;
    EXPECT_OK(cusparseCreateCsr(&a, 2, 3, 3, offsets, columns, values, index, index, first, CUDA_R_32F));
    EXPECT_OK(cusparseCreateCsr(&c, 2, 4, 0, c_offsets, nullptr, nullptr, index, index, first, CUDA_R_32F));
    EXPECT_OK(cusparseSpGEMM_createDescr(&plan));
    const float alpha = 2;
    const auto step = [&](auto function, auto... rest) {
      EXPECT_OK(function(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha,
                         a, b.matrix, &kZero, c, CUDA_R_32F, CUSPARSE_SPGEMM_DEFAULT, plan, rest...));
    };
    std::vector<Buffer> workspaces;
    for (const auto function : {cusparseSpGEMM_workEstimation, cusparseSpGEMM_compute}) {
      size_t size = 0;
      step(function, &size, nullptr);
      step(function, &size, workspaces.emplace_back(Buffer::unset(CUDA_R_8I, size)).data());
    }
    int64_t rows = 0, width = 0, entries = 0;
    EXPECT_OK(cusparseSpMatGetSize(c, &rows, &width, &entries));
    ASSERT_EQ(std::tuple(rows, width, entries), std::tuple(2, 4, 3));
    const Buffer c_columns = Buffer::unset(CUDA_R_32I, 3), c_values = Buffer::unset(CUDA_R_32F, 3);
    EXPECT_OK(cusparseCsrSetPointers(c, c_offsets, c_columns, c_values));
    step(cusparseSpGEMM_copy);
    EXPECT_EQ(c_offsets.numbers(), Sample::indices(index, base, {0, 3, 3}).numbers());
    EXPECT_EQ(c_columns.numbers(), Sample::indices(index, base, {0, 2, 3}).numbers());
    EXPECT_EQ(c_values.numbers(), (Numbers{0, 6, 8}));
    EXPECT_OK(cusparseSpGEMM_destroyDescr(plan));
    for (cusparseSpMatDescr_t matrix : {a, c}) EXPECT_OK(cusparseDestroySpMat(matrix));
  }
}

TEST_F(Sparse, InvalidArgumentsGiveAStatus) {
  const Sample a(CUDA_R_32F, CUSPARSE_FORMAT_CSR, CUSPARSE_INDEX_32I, 0);
  const Buffer x = floats(Numbers(8, 1)), y = floats(Numbers(8, 1));
  const cusparseStatus_t invalid = CUSPARSE_STATUS_INVALID_VALUE;
  EXPECT_EQ(spmv(kN, &kOne, a.matrix, vector(x, 3), &kZero, vector(y, 3)), invalid);
  EXPECT_EQ(spmv(kN, nullptr, a.matrix, vector(x, 4), &kZero, vector(y, 3)), invalid);
  EXPECT_EQ(spmv(kN, &kOne, a.matrix, vector(x, 4), &kZero, vector(y, 3, CUDA_R_64F)),
            CUSPARSE_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(spmv(kC, &kOne, a.matrix, vector(x, 3), &kZero, vector(y, 4)), invalid);
  const auto spmv_with = [&](cusparseSpMVAlg_t algorithm, void* workspace) {
    return cusparseSpMV(sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &kOne, a.matrix, vector(x, 4), &kZero,
                        vector(y, 3), CUDA_R_32F, algorithm, workspace);
  };
  EXPECT_EQ(spmv_with(CUSPARSE_SPMV_COO_ALG1, x), invalid);
  EXPECT_EQ(spmv_with(CUSPARSE_SPMV_ALG_DEFAULT, nullptr), invalid);
  cusparseDnMatDescr_t matrix = nullptr;
  EXPECT_EQ(cusparseCreateDnMat(&matrix, 3, 2, 2, x, CUDA_R_32F, CUSPARSE_ORDER_COL), invalid);
  EXPECT_STREQ(cusparseGetErrorName(invalid), "CUSPARSE_STATUS_INVALID_VALUE");
  EXPECT_STREQ(cusparseGetErrorString(invalid), "invalid value");
}

}  // namespace
}  // namespace libraries
