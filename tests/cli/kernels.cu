#include "kernels.hpp"

namespace sample {

__global__ void twice(int* x) { x[threadIdx.x] *= 2; }

__global__ void first_column(const int* matrix, int stride, int* column) {
  const int row = static_cast<int>(threadIdx.x);
  const int value = matrix[row * stride];
  column[row] = value;
}

__global__ void locked(uint32_t first_key, uint32_t second_key, int* out) {
  if (first_key == 0x5ca1ab1e && second_key == 0xc0ffee42) out[1] = 1;
}

__global__ void count_to(uint64_t turns, uint64_t* out) {
  uint64_t state = 1;
  for (uint64_t i = 0; i < turns; ++i) state = state * state + i;
  *out = state;
}

__global__ void halve(int* x) {
  if (*x < 0) {
    // Out of the generator's reach.
    atomicSub(x, 1);
  }
  *x /= 2;
}

void launch_halve(int* x) { halve<<<1, 1>>>(x); }

void launch_twice(int* x, int threads) { twice<<<1, threads>>>(x); }

void launch_first_column(const int* matrix, int rows, int stride, int* column) {
  first_column<<<1, rows>>>(matrix, stride, column);
}

void launch_locked(uint32_t first_key, uint32_t second_key, int* out) {
  locked<<<1, 1>>>(first_key, second_key, out);
}

void launch_count_to(uint64_t turns, uint64_t* out) { count_to<<<1, 1>>>(turns, out); }

}  // namespace sample
