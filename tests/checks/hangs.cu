#include <cassert>

#include "scenario.hpp"

namespace warpfuzz::testing {
namespace {

template <bool Fixed>
__global__ void probe_for_an_absent_key(Data d) {
  const int key = d.in[threadIdx.x] + (Fixed ? 0 : 1);
  int slot = 0;
  while (d.in[slot] != key) slot = (slot + 1) % 64;  // blamed
  d.out[threadIdx.x] = slot;
}

template <bool Fixed>
__global__ void flag_that_nobody_sets(Data d) {
  volatile int* flags = d.out;
  if (blockIdx.x == gridDim.x - 1) flags[Fixed ? 0 : 1] = 1;
  while (flags[0] == 0) continue;  // blamed
}

template <bool Fixed>
__global__ void storing_the_same_value(Data d) {
  volatile int* flags = d.out;
  while (flags[0] == 0) flags[Fixed ? 0 : 1] = 1;  // blamed
}

template <bool Fixed>
__global__ void lock_never_released(Data d) {
  while (atomicCAS(d.out, 0, 1) != 0) continue;  // blamed
  if (Fixed || threadIdx.x != 5) atomicExch(d.out, 0);
}

template <bool Fixed>
__global__ void loop_round_a_barrier(Data d) {
  int left = d.in[threadIdx.x];
  while (__syncthreads_or(left != 0)) left = left > 0 && (Fixed || left != 40) ? left - 1 : left;  // blamed
  d.out[threadIdx.x] = left;
}

template <bool Fixed>
__global__ void lanes_in_different_collectives(Data d) {
  const unsigned mask = Fixed ? (threadIdx.x < 16 ? 0x0000ffff : 0xffff0000) : ~0U;
  if (d.in[threadIdx.x] < 16) d.out[threadIdx.x] = __ballot_sync(mask, 1);  // blamed
  if (d.in[threadIdx.x + 1] > 16) d.out[threadIdx.x] = __shfl_sync(mask, 1, 16);
}

/// The grid is one block more than an H100 holds, so the last block never starts.
template <bool Fixed>
__global__ void barrier_across_too_many_blocks(Data d) {
  if (threadIdx.x != 0) return;
  atomicAdd(d.out, 1);
  while (atomicAdd(d.out, 0) < gridDim.x - (Fixed ? 1 : 0)) continue;  // blamed
}

template <bool Fixed>
__global__ void counter_too_narrow_for_its_bound(Data d) {
  int bits = 0;
  for (unsigned char i = 0; i < d.in[Fixed ? 200 : 300]; ++i) bits |= d.in[i];  // blamed
  d.out[0] = bits;
}

/// It polls with a timeout of a minute, and then either gives up or polls on.
template <bool Fixed>
__global__ void polling_with_an_eye_on_the_clock(Data d) {
  volatile int* flag = d.out;
  const long long deadline = clock64() + 60'000'000'000LL * d.in[1];
  while (*flag == 0 && (clock64() < deadline || d.in[Fixed ? 0 : 1] != 0)) continue;  // blamed
}

__global__ void long_loop_that_touches_no_memory(Data d) {
  unsigned state = d.in[threadIdx.x];
  for (int round = 0; round < 50 * d.in[1000]; ++round) state = state * 5 + 1;
  d.out[threadIdx.x] = state;
}

__global__ void waiting_for_a_lane_that_computes(Data d) {
  volatile int* flag = d.out;
  if (threadIdx.x != 31) {
    while (*flag == 0) continue;
    return;
  }
  unsigned state = 0;
  for (int round = 0; round < 30 * d.in[1000]; ++round) state = state * 5 + 1;
  *flag = state | 1;
}

__global__ void waiting_while_counting(Data d) {
  volatile int* words = d.out;
  if (blockIdx.x == 1 && threadIdx.x == 1) words[0] = 1;
  while (threadIdx.x == 0 && words[0] == 0) words[1 + blockIdx.x] += 1;
}

/// Its registers repeat, but its local array does not.
__global__ void counting_in_local_memory(Data d) {
  volatile unsigned char digits[8] = {};
  for (int place = 0; place < d.in[2];) {
    place = ++digits[place] == 0 ? place + 1 : 0;
  }
}

__global__ void waiting_for_the_clock(Data d) {
  const long long start = clock64();
  while (clock64() - start < 100'000LL * d.in[1000]) continue;
}

template <bool Fixed>
__global__ void spin_that_counts_its_tries(Data d) {
  int tries = 0;
  while (atomicCAS(d.out, 0, 1) != 0) ++tries;  // blamed
  d.out[1 + blockIdx.x] = tries;
  if (Fixed) atomicExch(d.out, 0);
}

template <bool Fixed>
__global__ void memory_that_oscillates(Data d) {
  int* const own = d.out + threadIdx.x;
  while (__syncthreads_or(*own != 2)) *own = Fixed ? *own + 1 : *own ^ 1;  // blamed
}

template <bool Fixed>
__global__ void permit_taken_and_given_back(Data d) {
  while (atomicSub(d.out, 1) < (Fixed ? -1 : 1)) atomicAdd(d.out, 1);  // blamed
}

template <bool Fixed>
__global__ void spin_that_counts_in_memory(Data d) {
  volatile int* tries = d.out + 1 + blockIdx.x;
  while (atomicCAS(d.out, 0, 1) != 0) *tries += 1;  // blamed
  if (Fixed) atomicExch(d.out, 0);
}

/// The count steers the loop, but only by way of a flag that stays as it is for long.
__global__ void count_that_sets_a_flag_at_last(Data d) {
  volatile int* words = d.out;
  const int limit = 1500 * d.in[1000];
  while (words[0] == 0) {
    const int count = words[1] + 1;
    words[1] = count;
    words[0] = count / limit;
  }
}

/// Its registers and each of its bits repeat, but not all of its bits together.
__global__ void binary_counter_in_memory(Data d) {
  volatile int* bits = d.out;
  for (int place = 0; place < d.in[19];) {
    const int bit = bits[place];
    bits[place] = bit ^ 1;
    place = bit != 0 ? place + 1 : 0;
  }
}

}  // namespace

std::vector<Scenario> hang_scenarios() {
  return {
      TWINS(probe_for_an_absent_key, "hang", "its state repeats", 1, 64),
      TWINS(flag_that_nobody_sets, "hang", "its state repeats", 50, 64),
      TWINS(storing_the_same_value, "hang", "its state repeats", 1, 1),
      TWINS(lock_never_released, "hang", "its state repeats", 2, 64),
      TWINS(loop_round_a_barrier, "hang", "its state repeats", 1, 96),
      also("sync-misuse", TWINS(lanes_in_different_collectives, "hang", "deadlock", 1, 32)),
      TWINS(barrier_across_too_many_blocks, "hang", "its state repeats", 2 * 132 + 1, 1024),
      TWINS(counter_too_narrow_for_its_bound, "hang", "its state repeats", 1, 1),
      TWINS(polling_with_an_eye_on_the_clock, "hang", "its state repeats", 1, 64),
      QUIET(long_loop_that_touches_no_memory, 1, 64),
      QUIET(waiting_for_a_lane_that_computes, 1, 32),
      QUIET(waiting_while_counting, 2, 2),
      QUIET(counting_in_local_memory, 1, 1),
      QUIET(waiting_for_the_clock, 1, 1),
      TWINS(spin_that_counts_its_tries, "hang", "its state repeats", 2, 1),
      TWINS(memory_that_oscillates, "hang", "so does the memory that steers it", 1, 64),
      TWINS(permit_taken_and_given_back, "hang", "so does the memory that steers it", 2, 1),
      TWINS(spin_that_counts_in_memory, "hang", "so does the memory that steers it", 2, 1),
      QUIET(count_that_sets_a_flag_at_last, 1, 1),
      QUIET(binary_counter_in_memory, 1, 1),
  };
}

}  // namespace warpfuzz::testing
