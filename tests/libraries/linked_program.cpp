// It is linked with immediate binding to libraries that have the names and symbol versions of NVIDIA's.
#include <cuda_runtime_api.h>

#include <cstdio>

extern "C" {
int cublasCreate_v2(void** handle);
int cublasGetVersion_v2(void* handle, int* version);
int cublasSasum_v2(void* handle, int n, const void* x, int incx, float* result);
int cudnnCreate(void** handle);
int cudnnDestroy(void* handle);
int cusolverDnCreate(void** handle);
int cusolverDnDestroy(void* handle);
int cufftPlan1d(int* plan, int size, int type, int batch);
int cufftDestroy(int plan);
int cufftExecC2C();
}

int main(int argc, char** /*argv*/) {
  if (argc > 1) return cufftExecC2C();
  void *blas = nullptr, *dnn = nullptr, *solver = nullptr, *x = nullptr;
  int plan = 0, version = 0;
  float sum = -2;
  const bool has_failed = cudnnCreate(&dnn) || cudnnDestroy(dnn) || cusolverDnCreate(&solver) ||
                          cusolverDnDestroy(solver) || cufftPlan1d(&plan, 8, 0x29, 1) || cufftDestroy(plan) ||
                          cublasCreate_v2(&blas) || cublasGetVersion_v2(blas, &version) ||
                          cudaMalloc(&x, sizeof sum) || cudaMemcpy(x, &sum, sizeof sum, cudaMemcpyDefault) ||
                          cublasSasum_v2(blas, 1, x, 1, &sum);
  std::printf("cuBLAS %d gives %g\n", version / 10000, sum);
  std::fflush(stdout);
  return has_failed ? 1 : 0;
}
