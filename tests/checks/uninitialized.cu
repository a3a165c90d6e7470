#include <cassert>

#include "scenario.hpp"

namespace warpfuzz::testing {
namespace {

template <bool Fixed>
__global__ void accumulate_into_fresh_memory(Data d) {
  if (Fixed) d.fresh[threadIdx.x] = 0;
  __syncthreads();
  d.fresh[threadIdx.x] += d.in[threadIdx.x];  // blamed
}

template <bool Fixed>
__global__ void count_into_fresh_memory(Data d) {
  atomicAdd(Fixed ? d.out : d.fresh, 1);  // blamed
}

template <bool Fixed>
__global__ void unset_decides_a_branch(Data d) {
  if ((Fixed ? d.in : d.fresh)[threadIdx.x] > 3) atomicAdd(d.out, 1);  // blamed
}

template <bool Fixed>
__global__ void unset_decides_an_address(Data d) {
  d.out[threadIdx.x] = d.in[(Fixed ? d.in : d.fresh)[threadIdx.x] & 7];  // blamed
}

/// The sum goes back through shared memory, from where it is merely copied out.
template <bool Fixed>
__global__ void unset_through_shared_memory(Data d) {
  __shared__ int parts[4];
  __shared__ int total;
  if (threadIdx.x < (Fixed ? 4 : 3)) parts[threadIdx.x] = d.in[threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) total = parts[d.in[0]] + parts[d.in[3]];  // blamed
  __syncthreads();
  if (threadIdx.x == 33) d.out[blockIdx.x] = total;
}

template <bool Fixed>
__global__ void unset_through_a_shuffle(Data d) {
  if (threadIdx.x < 31) d.fresh[threadIdx.x] = 1;
  __syncwarp();
  const int value = d.fresh[threadIdx.x];  // blamed
  d.out[threadIdx.x] = 2 * __shfl_sync(~0U, value, Fixed ? 30 : 31);
}

template <bool Fixed>
__global__ void unset_local_array(Data d) {
  int counts[16];
  for (int i = 0; i < d.in[Fixed ? 16 : 15]; ++i) counts[i] = i;
  d.out[0] = counts[d.in[15]] + 1;  // blamed
}

template <bool Fixed>
__global__ void one_unset_byte_of_a_word(Data d) {
  if (threadIdx.x < 3) reinterpret_cast<char*>(d.fresh)[threadIdx.x] = 1;
  __syncwarp();
  const unsigned word = d.fresh[0];  // blamed
  d.out[threadIdx.x] = ((word >> (Fixed ? 16 : 24)) & 0xff) + 1;
}

struct Padded {
  char tag;
  alignas(4) short value;
};

__device__ __noinline__ Padded pass_through(Padded padded) { return padded; }

__global__ void copying_unset_bytes(Data d) {
  __shared__ Padded staged[32];
  staged[threadIdx.x].tag = 1;
  __syncwarp();
  reinterpret_cast<Padded*>(d.out)[threadIdx.x] = pass_through(staged[31 - threadIdx.x]);
  d.out[64 + threadIdx.x] = __byte_perm(__shfl_xor_sync(~0U, d.fresh[threadIdx.x], 1), d.in[1], 0x0145);
  __syncwarp();
  assert(reinterpret_cast<Padded*>(d.out)[31 - threadIdx.x].tag == 1);
  assert((d.out[64 + (threadIdx.x ^ 1)] & 0xffff) == 0x0100);
}

__global__ void unset_but_discarded(Data d) {
  const int unset = d.fresh[threadIdx.x];
  int chosen;
  asm("{ .reg .pred p, q; setp.gt.s32 p, %1, 0; setp.lt.and.s32 q, %2, 0, p; selp.b32 %0, %1, %2, q; }"
      : "=r"(chosen)
      : "r"(unset * 3), "r"(d.in[threadIdx.x]));
  d.out[threadIdx.x] = chosen + (unset & d.in[0]) + 1;
}

struct Fields {
  unsigned low : 3;
  unsigned high : 9;
};

__global__ void bit_field_in_fresh_memory(Data d) {
  Fields& fields = reinterpret_cast<Fields*>(d.fresh)[threadIdx.x];
  fields.low = d.in[5];
  __syncwarp();
  assert(fields.low == 5);
}

template <bool Fixed>
__global__ void unset_input_staged_in_shared_memory(Data d) {
  __shared__ int tile[32];
  tile[threadIdx.x] = (Fixed ? d.in : d.fresh)[threadIdx.x];
  __syncthreads();
  d.out[threadIdx.x] = tile[threadIdx.x ^ 1] + 1;  // blamed
}

template <bool Fixed>
__global__ void bits_set_in_a_fresh_word(Data d) {
  const unsigned bit = 1U << (Fixed ? threadIdx.x : threadIdx.x / 2);
  asm volatile("red.or.b32 [%0], %1;" ::"l"(d.fresh), "r"(bit) : "memory");  // blamed
}

/// Only the very same value cancels.
template <bool Fixed>
__global__ void unset_term_taken_off_again(Data d) {
  const int unset = d.fresh[threadIdx.x];  // blamed
  int sum;
  asm("add.s32 %0, %1, %2;" : "=r"(sum) : "r"(unset), "r"(d.in[1]));
  d.out[threadIdx.x] = sum - (Fixed ? unset : __shfl_xor_sync(~0U, unset, 1));
}

__global__ void unset_result_that_stays_on_the_device(Data d) {
  d.huge[threadIdx.x] = static_cast<char>(d.fresh[threadIdx.x] + 1);
}

}  // namespace

std::vector<Scenario> uninitialized_scenarios() {
  return {
      TWINS(accumulate_into_fresh_memory, "uninitialized-read", "stored to global memory", 1, 1024),
      TWINS(count_into_fresh_memory, "uninitialized-read", "stored to global memory", 2, 64),
      TWINS(unset_decides_a_branch, "uninitialized-read", "decides a branch", 1, 32),
      TWINS(unset_decides_an_address, "uninitialized-read", "decides an address", 1, 32),
      TWINS(unset_through_shared_memory, "uninitialized-read", "stored to global memory", 3, 64),
      TWINS(unset_through_a_shuffle, "uninitialized-read", "stored to global memory", 1, 32),
      TWINS(unset_local_array, "uninitialized-read", "stored to global memory", 1, 1),
      TWINS(one_unset_byte_of_a_word, "uninitialized-read", "stored to global memory", 1, 32),
      QUIET(copying_unset_bytes, 1, 32),
      QUIET(unset_but_discarded, 1, 32),
      QUIET(bit_field_in_fresh_memory, 1, 32),
      TWINS(unset_input_staged_in_shared_memory, "uninitialized-read", "came from the 4096-byte allocation",
            1, 32),
      TWINS(bits_set_in_a_fresh_word, "uninitialized-read", "stored to global memory", 1, 32),
      TWINS(unset_term_taken_off_again, "uninitialized-read", "stored to global memory", 1, 32),
      QUIET(unset_result_that_stays_on_the_device, 1, 32),
  };
}

}  // namespace warpfuzz::testing
