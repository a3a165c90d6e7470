#include <cassert>

#include "cuda_utils.cuh"
#include "kernels.hpp"

__global__ void put(int* x, int index) { x[index] = 1; }

__global__ void race(int* x) { *x = threadIdx.x; }

__global__ void stencil(int* x) {
  __shared__ int left[64];
  __shared__ int right[64];
  const int own = threadIdx.x;
  left[own] = own;
  right[own] = 2 * own;
  int sum = left[63 - own];
  sum += left[(own + 32) % 64];
  sum += right[63 - own];
  sum += right[(own + 33) % 64];
  x[own] = sum;
}

__global__ void assert_zero(int value) { assert(value == 0); }

__global__ void count(int* x) {
  // The count decides the loop, so no state repeats.
  for (long long turn = 0; turn != -1LL - *x; ++turn) atomicAdd(x, 1);
}

__global__ void touch(int* x) { x[(blockIdx.x * 256 + threadIdx.x) * 1024] = 1; }

template <class T>
__global__ void fill(T* x) {
  x[threadIdx.x] = 0;
}

void launch::put(int* x, int index) { ::put<<<1, 1>>>(x, index); }
void launch::race(int* x) { ::race<<<1, 32>>>(x); }
void launch::race_in_header(int* x) { reverse_in_header<<<1, kElements>>>(x); }
void launch::lack_one_barrier(int* x) { stencil<<<1, kElements>>>(x); }
void launch::fail_an_assertion() { assert_zero<<<1, 1>>>(1); }
void launch::count_for_ever(int* x) { count<<<1, 1>>>(x); }

void launch::touch_a_gibibyte() {
  int* x = nullptr;
  cudaMalloc(&x, 1 << 30);
  touch<<<1024, 256>>>(x);
}

void launch::fill_each_type(void* x) {
  fill<<<1, 1>>>(static_cast<char*>(x));
  fill<<<1, 1>>>(static_cast<int*>(x));
  fill<<<1, 1>>>(static_cast<float*>(x));
}
