#include <cstdio>

#include "runtime/kernels.hpp"

namespace kernels {

__device__ int table[4] = {1, 2, 3, 4};
__constant__ int step = 10;
__managed__ int total = 5;

__global__ void fill_values(int* data, int count, int value) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) data[i] = value;
}

__global__ void fill_apart(int* data, int stride, int value) { data[threadIdx.x * stride] = value; }

__global__ void fill_both(int* first, int* second, int value) {
  *first = value;
  *second = value;
}

__global__ void copy_values(int* to, const int* from, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[i];
}

__global__ void gather_values(int* to, const int* from, const int* indices, int count) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[i] = from[indices[i]];
}

__global__ void scatter_value(int* to, const int* indices, int count, int value) {
  for (int i = threadIdx.x; i < count; i += blockDim.x) to[indices[i]] = value;
}

__global__ void add_one(int* counter) { atomicAdd(counter, 1); }

__global__ void publish_value(int* data, volatile int* flag, int value) {
  *data = value;
  __threadfence_system();
  *flag = 1;
}

__global__ void consume_value(int* to, const int* data, volatile int* flag) {
  while (*flag == 0) continue;
  __threadfence();
  *to = *data;
}

__global__ void alternate(volatile int* wanted, volatile int* given, int lead, int turns) {
  for (int turn = 1; turn <= turns; ++turn) {
    while (*wanted < turn - lead) continue;
    *given = turn;
  }
}

__global__ void poll_with_bound(int* seen, volatile int* flag, int tries) {
  int value = 0;
  for (int i = 0; i < tries && value == 0; ++i) value = *flag;
  *seen = value;
}

__global__ void consume_value_early(int* to, const int* data, volatile int* flag) {
  *to = *data;
  while (*flag == 0) continue;
}

__global__ void wait_for_flag(int* flag) {
  if (threadIdx.x == 0) {
    while (atomicAdd(flag, 0) == 0) continue;
  }
  __syncthreads();
}

__global__ void allocate_and_free() { free(malloc(16)); }

__global__ void allocate_block(void** block) { *block = malloc(16); }

__global__ void stir_values(int* data, int rounds) {
  constexpr int kValues = 144;
  int values[kValues];
#pragma unroll
  for (int i = 0; i < kValues; ++i) values[i] = static_cast<int>(threadIdx.x) * i;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kValues; ++i) values[i] ^= values[(i + 1) % kValues] >> 1;
  }
  atomicXor(data, values[0]);
}

__global__ void print_value(int value) { printf("value %d\n", value); }

__global__ void trap_at_once() { __trap(); }

__global__ void add_step() {
  for (int& element : table) element += step;
  total += step;
}

__global__ void do_nothing() {}

__global__ void __launch_bounds__(128) bounded() {}

__global__ void use_shared(int* result) {
  __shared__ int values[1024];
  values[threadIdx.x] = *result;
  __syncthreads();
  *result = values[0];
}

void fill(int* data, int count, int value, cudaStream_t stream) {
  fill_values<<<count / 20'000 + 1, 32, 0, stream>>>(data, count, value);
}
void fill_two(int* first, int* second, int value, cudaStream_t stream) {
  fill_both<<<1, 1, 0, stream>>>(first, second, value);
}
void fill_strided(int* data, int count, int stride, int value, cudaStream_t stream) {
  fill_apart<<<1, count, 0, stream>>>(data, stride, value);
}
void copy(int* to, const int* from, int count, cudaStream_t stream) {
  copy_values<<<1, 32, 0, stream>>>(to, from, count);
}
void gather(int* to, const int* from, const int* indices, int count, cudaStream_t stream) {
  gather_values<<<1, 32, 0, stream>>>(to, from, indices, count);
}
void scatter(int* to, const int* indices, int count, int value, cudaStream_t stream) {
  scatter_value<<<1, 32, 0, stream>>>(to, indices, count, value);
}
void add_atomically(int* counter, cudaStream_t stream) { add_one<<<1, 1, 0, stream>>>(counter); }
void publish(int* data, int* flag, int value, cudaStream_t stream) {
  publish_value<<<1, 1, 0, stream>>>(data, flag, value);
}
void consume(int* to, const int* data, int* flag, cudaStream_t stream) {
  consume_value<<<1, 1, 0, stream>>>(to, data, flag);
}
void take_turns(int* wanted, int* given, int lead, int turns, cudaStream_t stream) {
  alternate<<<1, 1, 0, stream>>>(wanted, given, lead, turns);
}
void poll_briefly(int* seen, int* flag, int tries, cudaStream_t stream) {
  poll_with_bound<<<1, 1, 0, stream>>>(seen, flag, tries);
}
void consume_early(int* to, const int* data, int* flag, cudaStream_t stream) {
  consume_value_early<<<1, 1, 0, stream>>>(to, data, flag);
}
void wait_in_blocks(int* flag, unsigned blocks, unsigned threads, cudaStream_t stream) {
  wait_for_flag<<<blocks, threads, 0, stream>>>(flag);
}
void use_heap() { allocate_and_free<<<1, 1>>>(); }
void allocate_from_heap(void** block) { allocate_block<<<1, 1>>>(block); }
void keep_many_values(int* data, unsigned threads) { stir_values<<<1, threads>>>(data, 2); }
void print(int value) { print_value<<<1, 1>>>(value); }
void trap() { trap_at_once<<<1, 1>>>(); }
void step_variables() { add_step<<<1, 1>>>(); }
void nothing(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  do_nothing<<<grid, block, shared_bytes, stream>>>();
}
void bounded_to_128(unsigned threads) { bounded<<<1, threads>>>(); }

const void* fill_kernel() { return reinterpret_cast<const void*>(fill_values); }
const void* nothing_kernel() { return reinterpret_cast<const void*>(do_nothing); }
const void* kernel_with_4096_shared_bytes() { return reinterpret_cast<const void*>(use_shared); }
const void* table_symbol() { return table; }
const void* step_symbol() { return &step; }
int& managed_total() { return total; }

__global__ void library_kernel();
void trap_in_library() { library_kernel<<<1, 1>>>(); }

#line 1 "/usr/include/library.cuh"
__global__ void library_kernel() { __trap(); }

}  // namespace kernels
