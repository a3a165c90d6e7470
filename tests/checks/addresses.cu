#include <cassert>

#include "scenario.hpp"

namespace warpfuzz::testing {
namespace {

template <bool Fixed>
__global__ void past_the_end(Data d) {
  d.out[threadIdx.x] = d.in[kElements - 32 + threadIdx.x + (Fixed ? 0 : 1)];  // blamed
}

template <bool Fixed>
__global__ void before_the_start(Data d) {
  d.out[d.in[threadIdx.x] - (Fixed ? 0 : 1)] = 1;  // blamed
}

template <bool Fixed>
__global__ void far_away(Data d) {
  d.out[static_cast<long long>(d.in[1]) << (Fixed ? 3 : 33)] = 1;  // blamed
}

template <bool Fixed>
__global__ void null_pointer(Data d) {
  int* target = d.in[Fixed ? 1 : 0] != 0 ? d.out : nullptr;
  atomicAdd(target + 2, 1);  // blamed
}

template <bool Fixed>
__global__ void into_the_next_shared_array(Data d) {
  __shared__ int first[32];
  __shared__ int second[32];
  second[threadIdx.x] = 0;
  first[threadIdx.x + d.in[Fixed ? 0 : 1]] = 1;  // blamed
  __syncthreads();
  d.out[threadIdx.x] = first[31 - threadIdx.x] + second[31 - threadIdx.x];
}

template <bool Fixed>
__global__ void past_dynamic_shared(Data d) {
  extern __shared__ int pool[];
  pool[threadIdx.x * (Fixed ? 2 : 3)] = 1;  // blamed
  __syncthreads();
  d.out[threadIdx.x] = pool[0];
}

template <bool Fixed>
__global__ void into_the_next_local_array(Data d) {
  int first[8] = {};
  int second[8] = {};
  second[d.in[2]] = 2;
  first[d.in[Fixed ? 7 : 8]] = 1;  // blamed
  d.out[0] = first[d.in[3]] + second[d.in[4]];
}

__constant__ int table[4] = {1, 2, 3, 4};
__constant__ int after_table[4] = {5, 6, 7, 8};

template <bool Fixed>
__global__ void past_a_constant_table(Data d) {
  d.out[0] = after_table[d.in[1]] + table[d.in[Fixed ? 3 : 4]];  // blamed
}

template <bool Fixed>
__global__ void past_a_parameter(const __grid_constant__ Data d) {
  d.out[0] = reinterpret_cast<const int*>(&d)[d.in[Fixed ? 7 : 8]];  // blamed
}

template <bool Fixed>
__global__ void misaligned_vector(Data d) {
  const int4 four = *reinterpret_cast<const int4*>(d.in + d.in[Fixed ? 4 : 2]);  // blamed
  d.out[0] = four.x + four.y + four.z + four.w;
}

template <bool Fixed>
__global__ void heap_after_free(Data d) {
  auto* block = static_cast<volatile int*>(malloc(16));
  block[1] = 7;
  if (!Fixed) free(const_cast<int*>(block));
  d.out[0] = block[d.in[1]];  // blamed
  if (Fixed) free(const_cast<int*>(block));
}

template <bool Fixed>
__global__ void heap_freed_twice(Data d) {
  void* volatile block = malloc(16);
  free(block);
  if (d.in[Fixed ? 0 : 1] != 0) free(block);  // blamed
}

__device__ __noinline__ int descend(int depth, int* out) {
  if (depth == 0) return 0;
  const int below = descend(depth - 1, out);  // blamed
  *out = below;
  return below + 1;
}

template <bool Fixed>
__global__ void endless_recursion(Data d) {
  const int depth = descend(Fixed ? d.in[8] : -d.in[1], d.out);
  assert(depth == 8);
}

template <bool Fixed>
__global__ void failed_assertion(Data d) {
  assert(d.in[threadIdx.x] < (Fixed ? 64 : 63));  // blamed
}

template <bool Fixed>
__global__ void trap(Data d) {
  if (d.in[Fixed ? 0 : 1] != 0) __trap();  // blamed
}

/// nvcc may load the three floats as one vector of four.
__global__ void widened_load(Data d) {
  __shared__ __align__(16) float three[3];
  if (threadIdx.x < 3) three[threadIdx.x] = d.in[threadIdx.x];
  __syncthreads();
  d.out[threadIdx.x] = static_cast<int>(three[0] + three[1] + three[2]);
}

__device__ __noinline__ void add_one(int* anywhere) { *anywhere += 1; }

__global__ void generic_pointer_into_every_space(Data d) {
  __shared__ int shared[32];
  int local = 5;
  shared[threadIdx.x] = 5;
  d.out[threadIdx.x] = 5;
  add_one(threadIdx.x % 3 == 0 ? &local : threadIdx.x % 3 == 1 ? &shared[threadIdx.x] : &d.out[threadIdx.x]);
  assert(local + shared[threadIdx.x] + d.out[threadIdx.x] == 16);
}

template <bool Fixed>
__global__ void recursion_past_the_stack_limit(Data d) {
  d.out[1] = descend(d.in[Fixed ? 8 : 200], d.out);
}

__device__ __noinline__ void add_atomically(int* anywhere) {
  asm volatile("red.add.u32 [%0], 1;" ::"l"(anywhere) : "memory");  // blamed
}

template <bool Fixed>
__global__ void atomic_on_local_memory(Data d) {
  int own = 0;
  add_atomically(d.in[Fixed ? 0 : 1] != 0 ? &own : d.out);
  d.out[1] = own;
}

__constant__ int weights[4] = {1, 2, 3, 4};

template <bool Fixed>
__global__ void store_to_constant_memory(Data d) {
  int* volatile target = d.in[Fixed ? 0 : 1] != 0 ? weights : d.out;
  assert(__isConstant(target) == !Fixed);
  *target = 1;  // blamed
}

template <bool Fixed>
__global__ void vector_in_a_shared_array_of_words(Data d) {
  __shared__ volatile int before[1];
  __shared__ alignas(Fixed ? 16 : 4) int words[4];
  before[0] = d.in[1];
  asm volatile("st.v4.u32 [%0], {%1, %1, %1, %1};" ::"l"(words), "r"(before[0]) : "memory");  // blamed
  d.out[0] = words[d.in[1]];
}

template <bool Fixed>
__global__ void warp_slot_as_an_index(Data d) {
  __shared__ volatile int of_warp[2];
  unsigned warp = threadIdx.x / 32;
  if (!Fixed) asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
  of_warp[warp] = d.in[1];  // blamed
}

__global__ void vector_register(Data d) {
  int sum;
  asm("{ .reg .v4 .u32 quad; ld.v4.u32 quad, [%1]; add.u32 %0, quad.y, quad.w; }" : "=r"(sum) : "l"(d.in));
  assert(sum == 4);
}

}  // namespace

std::vector<Scenario> address_scenarios() {
  return {
      TWINS(past_the_end, "out-of-bounds", "4-byte read at offset 4096 of the 4096-byte allocation", 1, 32),
      TWINS(before_the_start, "out-of-bounds", "4 bytes before the start", 1, 64),
      TWINS(far_away, "out-of-bounds", "offset 34359738368 of the 4096-byte allocation", 1, 1),
      TWINS(null_pointer, "out-of-bounds", "a null pointer plus 8", 1, 1),
      TWINS(into_the_next_shared_array, "out-of-bounds", "128-byte shared variable 'first'", 1, 32),
      TWINS(past_dynamic_shared, "out-of-bounds", "256 bytes of dynamic shared memory", 1, 32),
      TWINS(into_the_next_local_array, "out-of-bounds", "offset 32 of a 32-byte local array", 1, 1),
      TWINS(past_a_constant_table, "out-of-bounds", "::table'", 1, 1),
      TWINS(past_a_parameter, "out-of-bounds", "offset 32 of the kernel's 32-byte parameter 1", 1, 1),
      TWINS(misaligned_vector, "misaligned", "not aligned to 16 bytes", 1, 1),
      TWINS(heap_after_free, "use-after-free", "16-byte allocation from device malloc", 1, 1),
      TWINS(heap_freed_twice, "use-after-free", "freed already", 1, 1),
      TWINS(endless_recursion, "out-of-bounds", "stack overflow", 1, 1),
      TWINS(failed_assertion, "device-assert", "assertion failed: d.in[threadIdx.x] <", 2, 64),
      TWINS(trap, "device-assert", "trapped", 1, 32),
      QUIET(widened_load, 1, 32),
      QUIET(generic_pointer_into_every_space, 1, 32),
      TWINS(recursion_past_the_stack_limit, "out-of-bounds", "cudaLimitStackSize is 1024", 1, 1),
      TWINS(atomic_on_local_memory, "out-of-bounds", "local memory has no atomics", 1, 1),
      TWINS(store_to_constant_memory, "out-of-bounds", "constant memory", 1, 1),
      TWINS(vector_in_a_shared_array_of_words, "misaligned", "declare it with __align__(16)", 1, 1),
      TWINS(warp_slot_as_an_index, "out-of-bounds", "shared variable 'of_warp'", 140, 64),
      QUIET(vector_register, 1, 1),
  };
}

}  // namespace warpfuzz::testing
