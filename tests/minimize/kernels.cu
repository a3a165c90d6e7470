#include "kernels.hpp"

namespace buggy {

__global__ void copy(const int* in, int* out, int skip, int pad) {
  const int value = in[threadIdx.x + (skip > 2 ? 1 : 0)];
  out[threadIdx.x + (pad > 4 ? 1 : 0)] = value;
}

__global__ void bump(int* out, int first, int second) {
  int index = first;
  atomicAdd(&out[index], 1);
  index = second;
  atomicAdd(&out[index], 1);
}

__global__ void reverse(const int* in, int* out, bool hurried, int key) {
  __shared__ int tile[2 * kThreads];
  const unsigned own = threadIdx.x;
  tile[own] = in[own];
  tile[own + kThreads] = in[own + kThreads];
  __syncthreads();
  const int low = tile[2 * kThreads - 1 - own];
  const int high = tile[kThreads - 1 - own];
  if (!hurried) __syncthreads();
  tile[own] = low;
  tile[own + kThreads] = key > 40 && own == 0 ? 0 : high;
  __syncthreads();
  out[own] = static_cast<volatile int*>(tile)[own];
  out[own + kThreads] = static_cast<volatile int*>(tile)[own + kThreads];
}

__global__ void exchange(int* out, int shift) {
  __shared__ int left[kThreads];
  __shared__ int right[kThreads];
  const unsigned own = threadIdx.x;
  left[own] = right[own] = 0;
  __syncthreads();
  left[own] = own + 1;
  right[own] = own + 2;
  const int from_left = left[kThreads - 1 - own];
  const int from_right = right[kThreads - 1 - own];
  out[own] = from_left * from_right;
  __syncthreads();
  atomicAdd(&out[own + shift], 1);
}

__global__ void last_block(int* out) { atomicExch(out, blockIdx.x); }

void launch_copy(const int* in, int* out, int n, int skip, int pad) { copy<<<1, n>>>(in, out, skip, pad); }

void launch_bump(int* out, int first, int second) { bump<<<1, 1>>>(out, first, second); }

void launch_reverse(const int* in, int* out, bool hurried, int key) {
  reverse<<<1, kThreads>>>(in, out, hurried, key);
}

void launch_exchange(int* out, int shift) { exchange<<<1, kThreads>>>(out, shift); }

void launch_last_block(int* out, int blocks) { last_block<<<blocks, 1>>>(out); }

void launch_greedy(int* out, size_t bytes) {
  cudaFuncSetAttribute(last_block, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes));
  last_block<<<1, 1, bytes>>>(out);
}

}  // namespace buggy
