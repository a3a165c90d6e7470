#include <cooperative_groups.h>

#include <algorithm>
#include <cassert>
#include <cstdio>

#include "gpu/sample_kernels.hpp"

namespace samples {

constexpr int kBlock = 128;

__constant__ int step = 10;
__device__ int total = 5;
__device__ int unnamed = 7;

__global__ void add_one_kernel(int* to, const int* from, int count, int64_t shift) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) to[i] = from[i + shift] + 1;
}

__global__ void store_kernel(int* to, int64_t index, int value) { to[index] = value; }

__global__ void store_through_kernel(int* const* pointer, int value) { **pointer = value; }

__device__ uint64_t nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void store_later_kernel(int* to, int value, int milliseconds, const volatile int* stop) {
  const uint64_t start = nanoseconds();
  while (nanoseconds() - start < milliseconds * uint64_t{1'000'000}) {
    if (stop == nullptr || *stop == 0) continue;
    value = *stop;
    break;
  }
  *to = value;
}

__global__ void assert_kernel(int value) { assert(value == 0); }

__global__ void print_kernel(int value) { printf("the kernel says %d\n", value); }

__global__ void step_kernel(int** address) {
  total += step;
  *address = &unnamed;
}

__global__ void heap_kernel(int* sum, int count) {
  volatile int* terms = static_cast<int*>(malloc(count * sizeof(int)));
  for (int i = 0; i < count; ++i) terms[i] = i;
  *sum = 0;
  for (int i = 0; i < count; ++i) *sum += terms[i];
  free(const_cast<int*>(terms));
}

__global__ void count_kernel(int* count, int* seen) {
  if (threadIdx.x == 0) atomicAdd(count, 1);
  cooperative_groups::this_grid().sync();
  if (threadIdx.x == 0) seen[blockIdx.x] = *count;
}

__global__ void shared_kernel(int* to, int value, int last) {
  extern __shared__ volatile int words[];
  words[last] = value;
  *to = words[last];
}

__global__ void unlock_kernel(volatile int* opened, const volatile uint8_t* digits) {
  constexpr uint8_t kCode[] = {3, 1, 4, 1, 5, 9};
  *opened = 0;
#pragma unroll
  for (int i = 0; i < 6; ++i) {
    if (digits[i] != kCode[i]) return;
  }
  *opened = 1;
}

void add_one(int* to, const int* from, int count, int64_t shift, cudaStream_t stream) {
  add_one_kernel<<<(count + kBlock - 1) / kBlock, kBlock, 0, stream>>>(to, from, count, shift);
}
void store(int* to, int64_t index, int value, cudaStream_t stream) {
  store_kernel<<<1, 1, 0, stream>>>(to, index, value);
}
void store_through(int* const* pointer, int value) { store_through_kernel<<<1, 1>>>(pointer, value); }
void store_later(int* to, int value, int milliseconds, const int* stop, cudaStream_t stream) {
  store_later_kernel<<<1, 1, 0, stream>>>(to, value, milliseconds, stop);
}
void assert_zero(int value) { assert_kernel<<<1, 1>>>(value); }
void print(int value) { print_kernel<<<1, 1>>>(value); }
void step_variables(int** address) { step_kernel<<<1, 1>>>(address); }
const void* step_symbol() { return &step; }
const void* total_symbol() { return &total; }
void sum_on_heap(int* sum, int count) { heap_kernel<<<1, 1>>>(sum, count); }

int count_blocks(int* count, int* seen, int max_blocks) {
  int multiprocessors = 0;
  int each = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, count_kernel, kBlock, 0);
  const int blocks = std::min(multiprocessors * each, max_blocks);
  void* arguments[] = {&count, &seen};
  cudaLaunchCooperativeKernel(count_kernel, blocks, kBlock, arguments);
  return blocks;
}

void through_shared(int* to, int value, int bytes) {
  cudaFuncSetAttribute(shared_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  shared_kernel<<<1, 1, bytes>>>(to, value, bytes / 4 - 1);
}
void unlock(int* opened, const uint8_t* digits) { unlock_kernel<<<1, 1>>>(opened, digits); }

const void* add_one_stub() { return reinterpret_cast<const void*>(add_one_kernel); }

}  // namespace samples
