#include "saxpy.hpp"

__global__ void saxpy_kernel(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  // To see a finding, make this i <= n.
  if (i < n) y[i] = fmaf(a, x[i], y[i]);
}

void saxpy(int n, float a, const float* x, float* y) {
  if (n > 0) saxpy_kernel<<<(n + 127) / 128, 128>>>(n, a, x, y);
}
