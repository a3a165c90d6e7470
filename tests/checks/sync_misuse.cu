#include <cassert>

#include "scenario.hpp"

namespace warpfuzz::testing {
namespace {

template <bool Fixed>
__global__ void barrier_in_some_lanes(Data d) {
  if (Fixed || d.in[threadIdx.x] < 16) __syncthreads();  // blamed
  d.out[threadIdx.x] = 1;
  __syncthreads();
}

template <bool Fixed>
__global__ void barrier_in_some_warps(Data d) {
  if (Fixed || d.in[threadIdx.x] < 32) __syncthreads();  // blamed
  d.out[threadIdx.x] = 1;
  __syncthreads();
}

template <bool Fixed>
__global__ void barrier_in_a_loop_of_uneven_length(Data d) {
  for (int i = threadIdx.x; i < d.in[Fixed ? 192 : 160]; i += blockDim.x) {
    d.out[i] = 1;
    __syncthreads();  // blamed
  }
  d.fresh[threadIdx.x] = 2;
  __syncthreads();
}

template <bool Fixed>
__global__ void lane_outside_its_own_mask(Data d) {
  if (threadIdx.x <= 16) __syncwarp(Fixed ? 0x1ffff : 0xffff);  // blamed
  d.out[threadIdx.x] = 1;
}

template <bool Fixed>
__global__ void mask_names_lanes_at_a_barrier(Data d) {
  if (d.in[threadIdx.x] < 16) d.out[threadIdx.x] = __ballot_sync(Fixed ? 0xffff : ~0U, 1);  // blamed
  __syncthreads();
}

template <bool Fixed>
__global__ void shuffle_from_an_exited_lane(Data d) {
  if (threadIdx.x >= 20) return;
  const int wanted = Fixed && d.in[threadIdx.x] + 4 >= 20 ? 0 : -1;
  d.out[threadIdx.x] = __shfl_down_sync(~0U, d.in[threadIdx.x], 4) & wanted;  // blamed
}

__global__ void exit_before_a_barrier(Data d) {
  if (d.in[threadIdx.x] % 3 != 0) return;
  assert(__syncthreads_count(1) == 32);
  assert(__popc(__ballot_sync(~0U, 1)) >= 10);
}

__global__ void warps_at_different_barriers_equally_often(Data d) {
  __shared__ int slot;
  if (d.in[threadIdx.x] < 32) {
    slot = 7;
    __syncthreads();
  } else {
    __syncthreads();
    assert(slot == 7);
  }
}

__global__ void lanes_meet_at_different_shuffles(Data d) {
  if (d.in[threadIdx.x] % 2 == 0) {
    assert(__shfl_xor_sync(~0U, 10, 1) == 20);
  } else {
    d.out[threadIdx.x] = 1;
    assert(__shfl_xor_sync(~0U, 20, 1) == 10);
  }
}

/// The carry flag belongs to the thread, and must survive while its lanes wait for others.
__global__ void teams_that_drift_apart(Data d) {
  const unsigned team = threadIdx.x / 4;
  const unsigned mask = 0xfU << (4 * team);
  unsigned total = 0;
  for (int round = 0; round < d.in[team]; ++round) {
    unsigned carried;
    asm volatile(
        "{ .reg .b32 t; add.cc.u32 t, 0xffffffff, %1; shfl.sync.bfly.b32 t, t, 1, 31, %2; addc.u32 %0, 0, 0; "
        "}"
        : "=r"(carried)
        : "r"(threadIdx.x % 2), "r"(mask));
    total += __popc(__ballot_sync(mask, carried));
  }
  assert(total == 2 * team);
}

__global__ void lanes_reconverge(Data d) {
  for (int i = 0; i < d.in[threadIdx.x] % 5; ++i) {
    if (d.in[i + threadIdx.x] % 7 == 0) break;
    d.out[threadIdx.x] += i;
  }
  assert(__activemask() == ~0U);
}

}  // namespace

std::vector<Scenario> sync_misuse_scenarios() {
  return {
      TWINS(barrier_in_some_lanes, "sync-misuse", "lanes of one warp wait at different", 1, 32),
      TWINS(barrier_in_some_warps, "sync-misuse", "only some warps take a barrier", 2, 96),
      TWINS(barrier_in_a_loop_of_uneven_length, "sync-misuse", "only some warps take a barrier", 1, 64),
      TWINS(lane_outside_its_own_mask, "sync-misuse", "lane 16, outside its mask 0x0000ffff", 1, 32),
      also("hang", TWINS(mask_names_lanes_at_a_barrier, "sync-misuse", "never arrive", 1, 64)),
      TWINS(shuffle_from_an_exited_lane, "sync-misuse", "shuffled from a lane that took no part", 1, 32),
      QUIET(exit_before_a_barrier, 1, 96),
      TOLERATED(warps_at_different_barriers_equally_often, "warps-at-different-barriers", "sync-misuse", 1,
                64),
      QUIET(lanes_meet_at_different_shuffles, 1, 32),
      QUIET(teams_that_drift_apart, 1, 32),
      QUIET(lanes_reconverge, 1, 64),
  };
}

}  // namespace warpfuzz::testing
