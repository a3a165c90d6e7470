#include "libraries/kernels.hpp"

namespace libraries {
namespace {

__global__ void fill_values(float* data, float value) { data[threadIdx.x] = value; }

__global__ void copy_value(float* to, const float* from) { *to = *from; }

__global__ void wait_and_store(float* to, float value, const volatile float* flag) {
  while (*flag == 0) {
  }
  *to = value;
}

}  // namespace

void fill(float* data, int count, float value, cudaStream_t stream) {
  fill_values<<<1, count, 0, stream>>>(data, value);
}

void copy_one(float* to, const float* from, cudaStream_t stream) {
  copy_value<<<1, 1, 0, stream>>>(to, from);
}

void store_after_flag(float* to, float value, const float* flag, cudaStream_t stream) {
  wait_and_store<<<1, 1, 0, stream>>>(to, value, flag);
}

}  // namespace libraries
