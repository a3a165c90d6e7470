#include "libraries/buffer.hpp"
#include "libraries/kernels.hpp"

namespace libraries {
namespace {

using InStreams = WithBlas;

TEST_F(InStreams, AHandleKeepsItsSettings) {
  cudaStream_t set = nullptr;
  cublasPointerMode_t pointers = CUBLAS_POINTER_MODE_DEVICE;
  cublasMath_t math = CUBLAS_PEDANTIC_MATH;
  cublasAtomicsMode_t atomics = CUBLAS_ATOMICS_NOT_ALLOWED;
  EXPECT_OK(cublasSetStream(blas, stream));
  EXPECT_OK(cublasSetMathMode(blas, CUBLAS_TF32_TENSOR_OP_MATH));
  EXPECT_OK(cublasSetAtomicsMode(blas, CUBLAS_ATOMICS_ALLOWED));
  EXPECT_OK(cublasGetStream(blas, &set));
  EXPECT_OK(cublasGetPointerMode(blas, &pointers));
  EXPECT_OK(cublasGetMathMode(blas, &math));
  EXPECT_OK(cublasGetAtomicsMode(blas, &atomics));
  EXPECT_EQ(std::tuple(set, pointers, math, atomics),
            std::tuple(stream, CUBLAS_POINTER_MODE_HOST, CUBLAS_TF32_TENSOR_OP_MATH, CUBLAS_ATOMICS_ALLOWED));
  const Buffer workspace = Buffer::unset(CUDA_R_32F, 1024);
  EXPECT_OK(cublasSetWorkspace(blas, workspace, 4096));
  EXPECT_EQ(cublasSetPointerMode(nullptr, pointers), CUBLAS_STATUS_NOT_INITIALIZED);
  EXPECT_EQ(cublasGetStream(blas, nullptr), CUBLAS_STATUS_INVALID_VALUE);
  int version = 0, major = 0;
  EXPECT_OK(cublasGetVersion(blas, &version));
  EXPECT_OK(cublasGetProperty(MAJOR_VERSION, &major));
  EXPECT_EQ(version / 10000, CUBLAS_VER_MAJOR);
  EXPECT_EQ(major, CUBLAS_VER_MAJOR);
}

TEST_F(InStreams, ARoutineFollowsAKernelAndTakesItsScalarsFromTheDevice) {
  const Buffer x = floats({1, 2, 3}), y = floats({1, 1, 1}), alpha = Buffer::unset(CUDA_R_32F, 1);
  EXPECT_OK(cublasSetStream(blas, stream));
  EXPECT_OK(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));
  fill(alpha, 1, 2, stream);
  EXPECT_OK(cublasSaxpy(blas, 3, alpha, x, 1, y, 1));
  EXPECT_OK(cublasSdot(blas, 3, x, 1, y, 1, alpha));
  copy_one(x, alpha, stream);
  EXPECT_EQ(x.numbers(), (Numbers{34, 2, 3}));
}

TEST_F(InStreams, AResultForTheHostWaitsForTheStream) {
  const Buffer x = Buffer::unset(CUDA_R_32F, 3);
  float sum = 0;
  EXPECT_OK(cublasSetStream(blas, stream));
  fill(x, 3, 2, stream);
  EXPECT_OK(cublasSasum(blas, 3, x, 1, &sum));
  EXPECT_EQ(sum, 6);
  fill(x, 3, 0);
}

TEST_F(InStreams, AGraphKeepsTheHostsScalarsAndReadsItsOperandsAnew) {
  const Buffer x = floats({1, 2}), y = floats({0, 0});
  float alpha = 3;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  EXPECT_OK(cublasSetStream(blas, stream));
  EXPECT_OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(cublasSaxpy(blas, 2, &alpha, x, 1, y, 1));
  EXPECT_OK(cudaStreamEndCapture(stream, &graph));
  alpha = 100;
  EXPECT_EQ(y.numbers(), (Numbers{0, 0}));
  EXPECT_OK(cudaGraphInstantiate(&executable, graph, 0));
  EXPECT_OK(cudaGraphLaunch(executable, stream));
  fill(x, 2, 2, stream);
  EXPECT_OK(cudaGraphLaunch(executable, stream));
  EXPECT_EQ(y.numbers(), (Numbers{9, 12}));
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

TEST_F(InStreams, TheGapsBetweenColumnsMayBeUnsetAndInUseElsewhere) {
  const Buffer a = Buffer::unset(CUDA_R_32F, 5), c = Buffer::unset(CUDA_R_32F, 5);
  fill(a, 2, 2);
  fill(static_cast<float*>(a.data(3)), 2, 2);
  fill(static_cast<float*>(c.data(2)), 1, 2, stream);
  EXPECT_OK(cublasSgemm(blas, kN, kN, 2, 2, 2, &kOne, a, 3, a, 3, &kZero, c, 3));
  EXPECT_EQ(c.numbers(), (Numbers{8, 8, 2, 8, 8}));
}

TEST_F(InStreams, OperandsMayBePinned) {
  void* pinned = nullptr;
  EXPECT_OK(cudaMallocHost(&pinned, sizeof(float)));
  auto* y = static_cast<float*>(pinned);
  const Buffer x = floats({4});
  *y = 1;
  EXPECT_OK(cublasSaxpy(blas, 1, &kOne, x, 1, y, 1));
  EXPECT_OK(cudaDeviceSynchronize());
  EXPECT_EQ(*y, 5);
  cudaFreeHost(pinned);
}

}  // namespace
}  // namespace libraries
