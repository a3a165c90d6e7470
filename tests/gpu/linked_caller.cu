#include "gpu/sample_kernels.hpp"

namespace samples {

__device__ int tripled(int value);

__global__ void triple_kernel(int* value) {
  if (*value != 0) *value = tripled(*value);
}

void triple(int* value) { triple_kernel<<<1, 1>>>(value); }

}  // namespace samples
