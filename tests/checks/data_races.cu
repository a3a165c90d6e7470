#include <cassert>

#include "scenario.hpp"

#define STORE_IF_ZERO "{ .reg .pred p; setp.eq.u32 p, %2, 0; @p st.u32 [%0], %1; }"
#define SQUARE " mad.lo.u32 v, v, v, 1;"
#define UPDATE_IN_FIRST_EIGHT                                                                       \
  "{ .reg .u32 v, w, t, m; .reg .pred p; ld.u32 v, [%0];" SQUARE SQUARE SQUARE SQUARE SQUARE SQUARE \
  " shfl.sync.bfly.b32 w, v, %1, 31, -1; add.u32 v, v, w;"                                          \
  " mov.u32 t, %%tid.x; and.b32 m, t, 56; setp.eq.u32 p, m, 0; @p st.u32 [%0], v; }"

namespace warpfuzz::testing {
namespace {

template <bool Fixed>
__global__ void missing_barrier(Data d) {
  __shared__ int tile[128];
  tile[threadIdx.x] = d.in[threadIdx.x];  // blamed
  if (Fixed) __syncthreads();
  d.out[blockIdx.x * 128 + threadIdx.x] = tile[(threadIdx.x + 64) % 128];
}

template <bool Fixed>
__global__ void overwritten_while_read(Data d) {
  __shared__ int tile[64];
  tile[threadIdx.x] = d.in[threadIdx.x];
  __syncthreads();
  const int mirrored = tile[63 - threadIdx.x];
  if (Fixed) __syncthreads();
  tile[threadIdx.x] = mirrored + 1;  // blamed
  __syncthreads();
  d.out[threadIdx.x] = tile[threadIdx.x ^ 1];
}

template <bool Fixed>
__global__ void shuffle_gives_no_order(Data d) {
  __shared__ int tile[32];
  tile[threadIdx.x] = d.in[threadIdx.x];  // blamed
  if (Fixed) __syncwarp();
  const int partner = __shfl_xor_sync(~0U, threadIdx.x, 1);
  d.out[threadIdx.x] = tile[partner];
}

template <bool Fixed>
__global__ void outside_the_synchronised_half(Data d) {
  __shared__ int tile[32];
  tile[threadIdx.x] = d.in[threadIdx.x];  // blamed
  __syncwarp(threadIdx.x < 16 ? 0x0000ffff : 0xffff0000);
  d.out[threadIdx.x] = tile[threadIdx.x ^ (Fixed ? 8 : 16)];
}

template <bool Fixed>
__global__ void increment_by_blocks(Data d) {
  if (Fixed) atomicAdd(d.out, 1);
  if (!Fixed) d.out[0] += 1;  // blamed
}

template <bool Fixed>
__global__ void different_values_to_one_flag(Data d) {
  d.out[0] = Fixed ? 1 : threadIdx.x + 1;  // blamed
}

template <bool Fixed>
__global__ void plain_reset_among_atomics(Data d) {
  if (blockIdx.x == 0 && threadIdx.x == 0) d.out[Fixed ? 1 : 0] = 0;  // blamed
  __syncthreads();
  atomicAdd(d.out, 1);
}

template <bool Fixed>
__global__ void only_the_outer_lanes_meet(Data d) {
  constexpr unsigned kMeeting = Fixed ? ~0U : 0x80000001;
  asm volatile("red.add.u32 [%0], 1;" ::"l"(d.out) : "memory");  // blamed
  if ((kMeeting >> threadIdx.x & 1) != 0) __syncwarp(kMeeting);
  if (threadIdx.x == 0) d.out[1] = d.out[0];
}

template <bool Fixed>
__global__ void block_scoped_atomic(Data d) {
  atomicAdd_block(d.out + (Fixed ? blockIdx.x : 0), 1);  // blamed
}

template <bool Fixed>
__global__ void neighbouring_bytes(Data d) {
  reinterpret_cast<char*>(d.out)[threadIdx.x] = 1;  // blamed
  if (Fixed) __syncthreads();
  if (threadIdx.x == 0) d.fresh[0] = d.out[9];
}

/// Block 0 hands a value to block 2, through block 1 which only passes the word on.
template <int Fence>
__device__ void relay(Data d) {
  volatile int* flag = d.out + 1;
  while (*flag != blockIdx.x) continue;
  if (blockIdx.x == 0) d.out[0] = 42;  // blamed
  if (blockIdx.x == 2) __threadfence();
  if (blockIdx.x == 2) d.out[2] = d.out[0];
  if (blockIdx.x == 0 && Fence == 1) __threadfence_block();
  if (blockIdx.x == 0 && Fence == 2) __threadfence();
  *flag = blockIdx.x + 1;
}

template <bool Fixed>
__global__ void flag_without_fence(Data d) {
  relay<Fixed ? 2 : 0>(d);
}

template <bool Fixed>
__global__ void fence_of_too_small_a_scope(Data d) {
  relay<Fixed ? 2 : 1>(d);
}

template <bool Fixed>
__global__ void lock_released_without_fence(Data d) {
  while (atomicCAS(d.out, 0, 1) != 0) continue;
  __threadfence();
  d.out[1] += 1;  // blamed
  if (Fixed) __threadfence();
  atomicExch(d.out, 0);
}

template <bool Fixed>
__global__ void last_block_sums(Data d) {
  __shared__ bool is_last;
  d.fresh[blockIdx.x * 64 + threadIdx.x] = 1;  // blamed
  __threadfence();
  if (Fixed) __syncthreads();
  if (threadIdx.x == 0) is_last = atomicAdd(d.out, 1) == gridDim.x - 1;
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  int sum = 0;
  for (int block = 0; block < gridDim.x; ++block) sum += d.fresh[block * 64 + 63 - threadIdx.x];
  d.out[1 + threadIdx.x] = sum;
  if (threadIdx.x == 0) d.out[0] = 0;
}

/// Every thread loads the slot while thread 32 stores to it, as after nvcc has hoisted a load.
template <bool Fixed>
__global__ void racing_load_without_effect(Data d) {
  __shared__ int slot;
  if (threadIdx.x == 0) slot = 0;
  __syncthreads();
  int seen;
  asm volatile("ld.u32 %0, [%1];" : "=r"(seen) : "l"(&slot) : "memory");
  if (threadIdx.x == 32) slot = 1;  // blamed
  asm volatile("selp.b32 %0, %0, 7, 1;" : "+r"(seen));
  if (d.in[threadIdx.x] == (Fixed ? 32 : 3)) d.out[0] = seen;
}

template <bool Fixed>
__global__ void copy_not_waited_for(Data d) {
  __shared__ int tile[32];
  const auto destination = static_cast<unsigned>(__cvta_generic_to_shared(&tile[threadIdx.x]));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(destination),
               "l"(d.in + threadIdx.x));  // blamed
  asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.wait_group %0;" ::"n"(Fixed ? 0 : 1) : "memory");
  d.out[threadIdx.x] = tile[threadIdx.x];
}

template <bool Fixed>
__global__ void outside_a_counted_barrier(Data d) {
  __shared__ int tile[128];
  tile[threadIdx.x] = d.in[threadIdx.x];  // blamed
  asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64) : "memory");
  d.out[threadIdx.x] = tile[threadIdx.x ^ (Fixed ? 32 : 64)];
}

__global__ void last_lane_reads_the_others_result(Data d) {
  d.fresh[threadIdx.x] = 1;
  __threadfence();
  if (atomicAdd(d.out + threadIdx.x / 2, 1) == 0) return;
  __threadfence();
  assert(d.fresh[threadIdx.x ^ 1] == 1);
}

__global__ void plain_guess_for_a_swap(Data d) {
  int old = d.out[0];
  for (int guess = old - 1; guess != old;) {
    guess = old;
    old = atomicCAS(d.out, guess, guess + 1);
  }
}

/// Each block overwrites what the one before has read, or has written.
template <bool Fixed>
__global__ void unfenced_flag_orders_loads_alone(Data d) {
  __shared__ int tile[32];
  volatile int* flags = d.out + 512;
  tile[threadIdx.x] = d.out[32 * blockIdx.x + threadIdx.x];
  if (!Fixed) d.out[32 * blockIdx.x + threadIdx.x] = 2;  // blamed
  __syncthreads();
  if (threadIdx.x == 0) flags[blockIdx.x] = 1;
  if (blockIdx.x == 0) return;
  while (flags[blockIdx.x - 1] == 0) continue;
  d.out[32 * (blockIdx.x - 1) + threadIdx.x] = tile[31 - threadIdx.x] + 1;
}

__global__ void producer_and_consumer_warps(Data d) {
  __shared__ int slot[32];
  if (threadIdx.x < 32) {
    slot[threadIdx.x] = d.in[threadIdx.x];
    asm volatile("bar.arrive 1, 64;" ::: "memory");
  } else {
    asm volatile("bar.sync 1, 64;" ::: "memory");
    assert(slot[63 - threadIdx.x] == 63 - threadIdx.x);
  }
}

__global__ void volatile_warp_reduction(Data d) {
  __shared__ volatile int sums[64];
  sums[threadIdx.x] = d.in[threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= 32) return;
  for (int step = 32; step > 0; step /= 2) sums[threadIdx.x] += sums[threadIdx.x + step];
  if (threadIdx.x == 0) assert(sums[0] == 63 * 64 / 2);
}

enum class Acquire { None, Block, Device, VolatileLoad, GlobalCacheLoad };

template <Acquire How>
__device__ void add_under_a_lock(Data d) {
  while (atomicCAS(d.out, 0, 1) != 0) continue;
  if (How == Acquire::Block) __threadfence_block();
  if (How == Acquire::Device) __threadfence();
  int total;
  if (How == Acquire::GlobalCacheLoad) {
    asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(total) : "l"(d.out + 1) : "memory");
  } else if (How == Acquire::VolatileLoad) {
    total = static_cast<volatile int*>(d.out)[1];
  } else {
    total = d.out[1];
  }
  d.out[1] = total + 1;  // blamed
  __threadfence();
  atomicExch(d.out, 0);
}

template <bool Fixed>
__global__ void lock_taken_without_acquire(Data d) {
  add_under_a_lock<Fixed ? Acquire::VolatileLoad : Acquire::None>(d);
}

template <bool Fixed>
__global__ void acquire_of_too_small_a_scope(Data d) {
  add_under_a_lock<Fixed ? Acquire::Device : Acquire::Block>(d);
}

__global__ void load_past_the_first_cache(Data d) { add_under_a_lock<Acquire::GlobalCacheLoad>(d); }

template <bool Fixed>
__global__ void flag_for_another_lanes_store(Data d) {
  volatile int* flag = d.out;
  if (blockIdx.x == 0) {
    d.fresh[threadIdx.x] = 1;  // blamed
    if (Fixed) __syncwarp();
    __threadfence();
    if (threadIdx.x == 0) *flag = 1;
    return;
  }
  while (*flag == 0) continue;
  __threadfence();
  if (threadIdx.x == 0) atomicMax(d.out + 1, d.fresh[5]);
}

template <bool Fixed>
__global__ void non_coherent_load_after_a_store(Data d) {
  d.out[threadIdx.x] = 1;  // blamed
  __syncthreads();
  int seen;
  asm volatile("ld.global.nc.u32 %0, [%1];"
               : "=r"(seen)
               : "l"((Fixed ? d.in : d.out) + 63 - threadIdx.x)
               : "memory");
  d.fresh[threadIdx.x] = seen;
}

template <bool Fixed>
__global__ void store_that_is_predicated_off(Data d) {
  int value;
  asm volatile("ld.u32 %0, [%1];" : "=r"(value) : "l"(d.out));
  int* const to = d.out + threadIdx.x / 32;
  const unsigned skips = Fixed ? threadIdx.x : threadIdx.x % 32;
  asm volatile(STORE_IF_ZERO ::"l"(to), "r"(value + 1), "r"(skips));  // blamed
}

/// Every thread works on a copy of one of eight elements, and only the first eight store.
template <bool Fixed>
__global__ void spare_threads_that_compute(Data d) {
  asm volatile(UPDATE_IN_FIRST_EIGHT ::"l"(d.out + threadIdx.x % 8), "n"(Fixed ? 4 : 8));  // blamed
}

__global__ void vector_acquire(Data d) {
  d.fresh[blockIdx.x] = 1;
  asm volatile("st.release.gpu.u32 [%0], 1;" ::"l"(d.out + blockIdx.x) : "memory");
  int first;
  int second;
  asm volatile("ld.acquire.gpu.v2.u32 {%0, %1}, [%2];" : "=r"(first), "=r"(second) : "l"(d.out) : "memory");
  if (first != 0 && second != 0) assert(d.fresh[0] + d.fresh[1] == 2);
}

__global__ void equal_stores_read_back(Data d) {
  for (int i = 0; i < d.in[4]; ++i) d.fresh[i] = d.in[i];
  d.out[threadIdx.x] = d.fresh[d.in[3]];
}

__global__ void acknowledgement_without_a_fence(Data d) {
  volatile int* flag = d.out + 512;
  if (blockIdx.x == 0) {
    d.fresh[threadIdx.x] = d.out[threadIdx.x];
    __syncthreads();
    if (threadIdx.x == 0) *flag = 1;
    return;
  }
  while (*flag == 0) continue;
  d.out[threadIdx.x] = 1;
}

__global__ void volatile_counter(Data d) { *static_cast<volatile int*>(d.out) += 1; }

}  // namespace

std::vector<Scenario> data_race_scenarios() {
  return {
      TWINS(missing_barrier, "data-race", "variable 'tile' with the read by another warp", 4, 128),
      TWINS(overwritten_while_read, "data-race", "with the read by another warp", 1, 64),
      TWINS(shuffle_gives_no_order, "data-race", "by another lane", 1, 32),
      TWINS(outside_the_synchronised_half, "data-race", "by another lane", 1, 32),
      TWINS(increment_by_blocks, "data-race", "by another block", 1000, 1),
      TWINS(different_values_to_one_flag, "data-race", "with the write by another lane", 3, 96),
      TWINS(plain_reset_among_atomics, "data-race", "with the atomic or volatile write by another block", 3,
            64),
      TWINS(only_the_outer_lanes_meet, "data-race", "by another lane", 1, 32),
      TWINS(block_scoped_atomic, "data-race", "block-scoped atomic write by another block", 2, 64),
      TWINS(neighbouring_bytes, "data-race", "offset 36 of", 1, 64),
      TWINS(flag_without_fence, "data-race", "with the read by another block", 3, 1),
      TWINS(fence_of_too_small_a_scope, "data-race", "with the read by another block", 3, 1),
      TWINS(lock_released_without_fence, "data-race", "offset 4 of", 5, 64),
      TWINS(last_block_sums, "data-race", "with the read by another block", 16, 64),
      TWINS(racing_load_without_effect, "data-race", "variable 'slot'", 1, 96),
      TWINS(copy_not_waited_for, "data-race", "unfinished asynchronous copy", 1, 32),
      TWINS(outside_a_counted_barrier, "data-race", "by another warp", 1, 128),
      TWINS(unfenced_flag_orders_loads_alone, "data-race", "with the write by another block", 4, 32),
      QUIET(last_lane_reads_the_others_result, 1, 32),
      TOLERATED(plain_guess_for_a_swap, "compare-and-swap-guess", "data-race", 3, 64),
      QUIET(producer_and_consumer_warps, 2, 64),
      TOLERATED(volatile_warp_reduction, "", "data-race", 2, 64),
      TWINS(lock_taken_without_acquire, "data-race", "needs a fence or an acquire", 3, 1),
      TWINS(acquire_of_too_small_a_scope, "data-race", "needs a fence or an acquire", 3, 1),
      TWINS(flag_for_another_lanes_store, "data-race", "with the read by another block", 2, 32),
      TWINS(non_coherent_load_after_a_store, "data-race", "non-coherent cache", 1, 64),
      TWINS(store_that_is_predicated_off, "data-race", "with the read by another warp", 1, 64),
      TWINS(spare_threads_that_compute, "data-race", "with the read by another lane", 1, 64),
      QUIET(load_past_the_first_cache, 3, 1),
      QUIET(vector_acquire, 2, 1),
      TOLERATED(equal_stores_read_back, "equal-stores", "data-race", 1, 4),
      TOLERATED(acknowledgement_without_a_fence, "unfenced-acknowledgement", "data-race", 2, 32),
      TOLERATED(volatile_counter, "", "data-race", 2, 1),
  };
}

}  // namespace warpfuzz::testing
