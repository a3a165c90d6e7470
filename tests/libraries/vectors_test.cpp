#include <cmath>

#include "libraries/buffer.hpp"

namespace libraries {
namespace {

class Vectors : public WithBlas {
 protected:
  void check_updates(cudaDataType type, auto axpy, auto scal, auto copy, auto swap) {
    SCOPED_TRACE(type);
    Numbers x = pattern(type, 6, 1), y = pattern(type, 6, 2);
    const Buffer on_x(type, x), on_y(type, y), alpha = Buffer::scalar(type, {2, -1});
    const auto expect = [&](const char* routine) {
      EXPECT_EQ(on_x.numbers(), x) << routine;
      EXPECT_EQ(on_y.numbers(), y) << routine;
    };
    EXPECT_OK(axpy(blas, 3, alpha, on_x, 2, on_y, -1));
    for (size_t i = 0; i < 3; ++i) y[2 - i] += alpha.numbers()[0] * x[2 * i];
    expect("axpy");
    EXPECT_OK(scal(blas, 2, alpha, on_x, 3));
    for (const int i : {0, 3}) x[i] *= alpha.numbers()[0];
    expect("scal");
    EXPECT_OK(swap(blas, 3, on_x, -1, on_y, 2));
    for (size_t i = 0; i < 3; ++i) std::swap(x[2 - i], y[2 * i]);
    expect("swap");
    EXPECT_OK(copy(blas, 3, on_x, 1, on_y, -2));
    for (size_t i = 0; i < 3; ++i) y[4 - 2 * i] = x[i];
    expect("copy");
    EXPECT_OK(copy(blas, 4, on_y, 0, on_x, 1));
    for (size_t i = 0; i < 4; ++i) x[i] = y[0];
    expect("copy of one element");
  }

  void check_measures(cudaDataType type, cudaDataType real, auto nrm2, auto asum, auto amax, auto amin) {
    SCOPED_TRACE(type);
    const Buffer x(type,
                   is_complex(type) ? Numbers{{0, 2}, 9, {-3, 4}, 9, {4, 2}, 9} : Numbers{2, 9, -6, 9, 3, 9});
    const Buffer result = Buffer::scalar(real, 0);
    EXPECT_OK(nrm2(blas, 3, x, 2, result));
    EXPECT_NEAR(result.numbers()[0].real(), 7, 1e-5);
    EXPECT_OK(asum(blas, 3, x, 2, result));
    EXPECT_EQ(result.numbers()[0].real(), is_complex(type) ? 15 : 11);
    int index = 0;
    EXPECT_OK(amax(blas, 3, x, 2, &index));
    EXPECT_EQ(index, 2);
    EXPECT_OK(amax(blas, 6, x, 1, &index));
    EXPECT_EQ(index, 2);
    EXPECT_OK(amin(blas, 3, x, 2, &index));
    EXPECT_EQ(index, 1);
    EXPECT_OK(amin(blas, 0, x, 2, &index));
    EXPECT_EQ(index, 0);
  }

  Number dot_by(cudaDataType type, auto dot) {
    const Buffer x(type, {{1, 2}, 9, 3}), y(type, {4, {5, 1}}), result = Buffer::scalar(type, 0);
    EXPECT_OK(dot(blas, 2, x, 2, y, 1, result));
    return result.numbers()[0];
  }
};

TEST_F(Vectors, UpdatesInEachType) {
  check_updates(CUDA_R_32F, cublasSaxpy, cublasSscal, cublasScopy, cublasSswap);
  check_updates(CUDA_R_64F, cublasDaxpy, cublasDscal, cublasDcopy, cublasDswap);
  check_updates(CUDA_C_32F, cublasCaxpy, cublasCscal, cublasCcopy, cublasCswap);
  check_updates(CUDA_C_64F, cublasZaxpy_64, cublasZscal_64, cublasZcopy_64, cublasZswap_64);
  const Buffer x(CUDA_C_32F, {Number(1, 2)}), z(CUDA_C_64F, {Number(1, 2)});
  EXPECT_OK(cublasCsscal(blas, 1, Buffer::scalar(CUDA_R_32F, 3), x, 1));
  EXPECT_OK(cublasZdscal(blas, 1, Buffer::scalar(CUDA_R_64F, 3), z, 1));
  for (const Buffer& scaled : {x, z}) EXPECT_EQ(scaled.numbers()[0], Number(3, 6));
}

TEST_F(Vectors, ReductionsInEachType) {
  check_measures(CUDA_R_32F, CUDA_R_32F, cublasSnrm2, cublasSasum, cublasIsamax, cublasIsamin);
  check_measures(CUDA_R_64F, CUDA_R_64F, cublasDnrm2, cublasDasum, cublasIdamax, cublasIdamin);
  check_measures(CUDA_C_32F, CUDA_R_32F, cublasScnrm2, cublasScasum, cublasIcamax, cublasIcamin);
  check_measures(CUDA_C_64F, CUDA_R_64F, cublasDznrm2, cublasDzasum, cublasIzamax, cublasIzamin);
  EXPECT_EQ(dot_by(CUDA_R_32F, cublasSdot), Number(19));
  EXPECT_EQ(dot_by(CUDA_R_64F, cublasDdot), Number(19));
  EXPECT_EQ(dot_by(CUDA_C_32F, cublasCdotu), Number(19, 11));
  EXPECT_EQ(dot_by(CUDA_C_32F, cublasCdotc), Number(19, -5));
  EXPECT_EQ(dot_by(CUDA_C_64F, cublasZdotu), Number(19, 11));
  EXPECT_EQ(dot_by(CUDA_C_64F, cublasZdotc), Number(19, -5));
  int64_t index = -1;
  EXPECT_OK(cublasIsamax_64(blas, 3, floats({1, 2, -3}), 1, &index));
  EXPECT_EQ(index, 3);
}

TEST_F(Vectors, ScalingByZeroKeepsANaN) {
  const Buffer x = floats({NAN, 3});
  EXPECT_OK(cublasSscal(blas, 2, &kZero, x, 1));
  EXPECT_TRUE(std::isnan(x.numbers()[0].real()));
  EXPECT_EQ(x.numbers()[1], Number(0));
}

TEST_F(Vectors, ANormDoesNotOverflowOnItsWay) {
  const double huge[] = {3e200, 4e200};
  const Buffer x = Buffer::unset(CUDA_R_64F, 2);
  double norm = 0;
  EXPECT_OK(cublasSetVector(2, sizeof(double), huge, 1, x, 1));
  EXPECT_OK(cublasDnrm2(blas, 2, x, 1, &norm));
  EXPECT_NEAR(norm / 5e200, 1, 1e-14);
}

TEST_F(Vectors, CopiesKeepToTheirElements) {
  const Buffer host(CUDA_R_32F, {1, 2, 3, 4, 5, 6}, Buffer::Place::Host), device = floats(Numbers(6, 0));
  EXPECT_OK(cublasSetVector(2, 4, host, 3, device, 2));
  EXPECT_EQ(device.numbers(), (Numbers{1, 0, 4, 0, 0, 0}));
  EXPECT_OK(cublasSetMatrix(2, 2, 4, host, 2, device, 4));
  EXPECT_EQ(device.numbers(), (Numbers{1, 2, 4, 0, 3, 4}));
  EXPECT_OK(cublasGetVector(3, 4, device, 2, host, 1));
  EXPECT_EQ(host.numbers(), (Numbers{1, 4, 3, 4, 5, 6}));
  EXPECT_OK(cublasGetMatrix(2, 2, 4, device, 2, host, 3));
  EXPECT_EQ(host.numbers(), (Numbers{1, 2, 3, 4, 0, 6}));
  EXPECT_OK(cublasSetVectorAsync(3, 4, host, 2, device, 1, stream));
  EXPECT_OK(cublasSetMatrixAsync(1, 2, 4, host, 5, device.data(4), 1, stream));
  EXPECT_OK(cublasGetMatrixAsync(2, 2, 4, device, 2, host, 2, stream));
  EXPECT_OK(cublasGetVectorAsync(2, 4, device.data(4), 1, host.data(4), 1, stream));
  EXPECT_OK(cudaStreamSynchronize(stream));
  EXPECT_EQ(host.numbers(), (Numbers{1, 3, 0, 0, 1, 6}));
  EXPECT_EQ(cublasSetVector(2, 4, host, 0, device, 1), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(cublasSetMatrix(2, 1, 4, host, 1, device, 2), CUBLAS_STATUS_MAPPING_ERROR);
  EXPECT_EQ(cublasSetMatrix(-1, 2, 4, host, 2, device, 2), CUBLAS_STATUS_INVALID_VALUE);
}

}  // namespace
}  // namespace libraries
