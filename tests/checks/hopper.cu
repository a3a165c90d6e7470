#include <cstdint>

#include "scenario.hpp"

// These are macros, so that a finding blames the line that uses them.
#define SHARED(pointer) "r"(static_cast<unsigned>(__cvta_generic_to_shared(pointer)))
#define DO(instruction) asm volatile(instruction ";" ::: "memory")
#define PROXY_FENCE() DO("fence.proxy.async")
#define CLUSTER_SYNC() DO("barrier.cluster.arrive; barrier.cluster.wait")
#define ON_BARRIER(instruction) asm volatile(instruction ";" ::SHARED(&barrier) : "memory")
#define EXPECT(bytes)                                                                             \
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::SHARED(&barrier), "r"(bytes) \
               : "memor"                                                                          \
                 "y")
#define WAIT(parity)                                                                                      \
  asm volatile("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }" \
               :                                                                                          \
               : SHARED(&barrier), "r"(parity)                                                            \
               : "memory")
#define LOAD(from)                                                                                        \
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" \
               :                                                                                          \
               : SHARED(tile), "l"(from), SHARED(&barrier)                                                \
               : "memory")
#define STORE(to)                                                                                         \
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 256; cp.async.bulk.commit_group;" \
               :                                                                                          \
               : SHARED(tile), "l"(to)                                                                    \
               : "memory")
#define COPY_WORD(to, from) \
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::SHARED(to), "l"(from) : "memory")
#define SUMS "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
#define WITH_SUMS(instruction) asm volatile(instruction ";" : SUMS::"memory")
#define MULTIPLY(descriptor)                                                                       \
  asm volatile(                                                                                    \
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0, %1, %2, %3}, %4, %4, 1, 1, 1, 0, 0;" \
      "wgmma.commit_group.sync.aligned;"                                                           \
      : SUMS                                                                                       \
      : "l"(descriptor)                                                                            \
      : "memory")
#define PRODUCT_FENCE() WITH_SUMS("wgmma.fence.sync.aligned")
#define PRODUCT_WAIT() WITH_SUMS("wgmma.wait_group.sync.aligned 0")

/// Declares a tile of 64 words, and an mbarrier that is ready for so many arrivals.
#define TILE_AND_BARRIER(arrivals)                                               \
  __shared__ alignas(16) int tile[64];                                           \
  __shared__ uint64_t barrier;                                                   \
  if (threadIdx.x == 0) ON_BARRIER("mbarrier.init.shared.b64 [%0], " #arrivals); \
  PROXY_FENCE();                                                                 \
  __syncthreads()

namespace warpfuzz::testing {
namespace {

template <bool Fixed>
__global__ void bulk_load_read_before_its_wait(Data d) {
  TILE_AND_BARRIER(1);
  if (threadIdx.x == 0) EXPECT(256);
  if (threadIdx.x == 0) LOAD(d.in);  // blamed
  __syncthreads();
  if (Fixed) WAIT(0);
  d.out[threadIdx.x] = tile[threadIdx.x];
  WAIT(0);
}

template <bool Fixed>
__global__ void bulk_load_awaited_by_one_thread(Data d) {
  TILE_AND_BARRIER(1);
  if (threadIdx.x == 0) {
    EXPECT(256);
    LOAD(d.in);  // blamed
    WAIT(0);
  }
  if (Fixed) __syncthreads();
  d.out[threadIdx.x] = tile[threadIdx.x];
}

template <bool Fixed>
__global__ void wait_for_a_phase_that_is_over(Data d) {
  TILE_AND_BARRIER(1);
  if (threadIdx.x == 0) ON_BARRIER("mbarrier.arrive.shared.b64 _, [%0]");
  __syncthreads();
  if (threadIdx.x == 0) EXPECT(256);
  if (!Fixed) WAIT(0);
  __syncthreads();
  if (threadIdx.x == 0) LOAD(d.in);  // blamed
  if (Fixed) WAIT(1);
  d.out[threadIdx.x] = tile[threadIdx.x];
  WAIT(1);
}

template <bool Fixed>
__global__ void too_many_bytes_expected(Data d) {
  TILE_AND_BARRIER(1);
  if (threadIdx.x == 0) EXPECT(Fixed ? 256 : 272);
  if (threadIdx.x == 0) LOAD(d.in);
  WAIT(0);  // blamed
  d.out[threadIdx.x] = tile[threadIdx.x];
}

template <bool Fixed>
__global__ void too_few_arrivals(Data d) {
  TILE_AND_BARRIER(64);
  tile[threadIdx.x] = 1;
  if (Fixed || threadIdx.x != 9) ON_BARRIER("mbarrier.arrive.shared.b64 _, [%0]");
  WAIT(0);  // blamed
  d.out[threadIdx.x] = tile[63 - threadIdx.x];
}

template <bool Fixed>
__global__ void relaxed_arrival(Data d) {
  TILE_AND_BARRIER(64);
  tile[threadIdx.x] = d.in[threadIdx.x];  // blamed
  if (Fixed) ON_BARRIER("mbarrier.arrive.release.cta.shared.b64 _, [%0]");
  if (!Fixed) ON_BARRIER("mbarrier.arrive.relaxed.cta.shared.b64 _, [%0]");
  WAIT(0);
  d.out[threadIdx.x] = tile[63 - threadIdx.x];
}

template <bool Fixed>
__global__ void copy_on_an_mbarrier_read_early(Data d) {
  TILE_AND_BARRIER(64);
  COPY_WORD(&tile[threadIdx.x], &d.in[threadIdx.x]);  // blamed
  ON_BARRIER("cp.async.mbarrier.arrive.noinc.shared.b64 [%0]");
  __syncthreads();
  if (Fixed) WAIT(0);
  d.out[threadIdx.x] = tile[63 - threadIdx.x];
  WAIT(0);
}

template <bool Fixed>
__global__ void refill_without_a_proxy_fence(Data d) {
  TILE_AND_BARRIER(1);
  tile[threadIdx.x] = 1;  // blamed
  if (Fixed) PROXY_FENCE();
  __syncthreads();
  if (threadIdx.x == 0) EXPECT(256);
  if (threadIdx.x == 0) LOAD(d.in);
  WAIT(0);
  d.out[threadIdx.x] = tile[threadIdx.x];
}

template <bool Fixed>
__global__ void proxy_fence_after_the_barrier(Data d) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = d.in[threadIdx.x];  // blamed
  if (Fixed) PROXY_FENCE();
  __syncthreads();
  if (!Fixed) PROXY_FENCE();
  if (threadIdx.x == 0) STORE(d.out);
  DO("cp.async.bulk.wait_group.read 0");
}

template <bool Fixed>
__global__ void bulk_source_overwritten(Data d) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = d.in[threadIdx.x];
  PROXY_FENCE();
  __syncthreads();
  if (threadIdx.x == 0) STORE(d.out);
  DO("cp.async.bulk.wait_group.read 0");
  if (Fixed) __syncthreads();
  tile[threadIdx.x] = 0;  // blamed
  asm volatile("" ::SHARED(tile) : "memory");
}

template <bool Fixed>
__global__ void bulk_destination_read_early(Data d) {
  __shared__ alignas(16) int tile[64];
  tile[threadIdx.x] = d.in[threadIdx.x];
  PROXY_FENCE();
  __syncthreads();
  if (threadIdx.x == 0) STORE(d.out);  // blamed
  if (Fixed) DO("cp.async.bulk.wait_group 0");
  if (!Fixed) DO("cp.async.bulk.wait_group.read 0");
  __syncthreads();
  d.out[64 + threadIdx.x] = d.out[threadIdx.x];
}

/// Declares a 64 x 16 matrix of ones that is ready for `wgmma`, its descriptor, and sums of zero.
#define FACTOR_AND_SUMS()                                                               \
  __shared__ alignas(128) uint4 factor[128];                                            \
  factor[threadIdx.x] = {0x3c003c00, 0x3c003c00, 0x3c003c00, 0x3c003c00};               \
  PROXY_FENCE();                                                                        \
  __syncthreads();                                                                      \
  const uint64_t descriptor =                                                           \
      __cvta_generic_to_shared(factor) % (1 << 18) / 16 | 8 << 16 | uint64_t{16} << 32; \
  float sums[4] = {}

template <bool Fixed>
__global__ void accumulator_read_early(Data d) {
  FACTOR_AND_SUMS();
  PRODUCT_FENCE();
  MULTIPLY(descriptor);
  if (Fixed) PRODUCT_WAIT();
  d.out[threadIdx.x] = static_cast<int>(sums[0]);  // blamed
  PRODUCT_WAIT();
}

template <bool Fixed>
__global__ void accumulator_scaled_without_a_fence(Data d) {
  FACTOR_AND_SUMS();
  PRODUCT_FENCE();
  MULTIPLY(descriptor);
  PRODUCT_WAIT();
  sums[0] *= static_cast<float>(d.in[2]);
  if (Fixed) PRODUCT_FENCE();
  MULTIPLY(descriptor);  // blamed
  PRODUCT_WAIT();
  d.out[threadIdx.x] = static_cast<int>(sums[0]);
}

template <bool Fixed>
__global__ void factor_overwritten(Data d) {
  FACTOR_AND_SUMS();
  PRODUCT_FENCE();
  MULTIPLY(descriptor);
  if (Fixed) PRODUCT_WAIT();
  __syncthreads();
  factor[threadIdx.x] = {};  // blamed
  asm volatile("" ::SHARED(factor) : "memory");
  PRODUCT_WAIT();
  d.out[threadIdx.x] = static_cast<int>(sums[0]);
}

template <bool Fixed>
__global__ void descriptor_past_its_tile(Data d) {
  FACTOR_AND_SUMS();
  PRODUCT_FENCE();
  MULTIPLY(descriptor + (Fixed ? 0 : 1));  // blamed
  PRODUCT_WAIT();
  d.out[threadIdx.x] = static_cast<int>(sums[0]);
}

__device__ int* in_peer(int* own) {
  return static_cast<int*>(__cluster_map_shared_rank(own, 1 - blockIdx.x % 2));
}

template <bool Fixed>
__global__ void __cluster_dims__(2) peer_read_without_a_cluster_barrier(Data d) {
  __shared__ int word;
  if (threadIdx.x == 0) word = 0;
  CLUSTER_SYNC();
  if (threadIdx.x == 0) word = d.in[1];  // blamed
  if (Fixed) CLUSTER_SYNC();
  if (!Fixed) __syncthreads();
  d.out[blockIdx.x * 32 + threadIdx.x] = *in_peer(&word);
  CLUSTER_SYNC();
}

template <bool Fixed>
__global__ void __cluster_dims__(2) exit_while_a_peer_reads(Data d) {
  __shared__ int word;
  if (threadIdx.x == 0) word = d.in[1];
  CLUSTER_SYNC();
  d.out[blockIdx.x * 32 + threadIdx.x] = *in_peer(&word);  // blamed
  if (Fixed) CLUSTER_SYNC();
}

template <bool Fixed>
__global__ void __cluster_dims__(2) peer_written_before_it_starts(Data d) {
  __shared__ int word;
  if (Fixed) CLUSTER_SYNC();
  if (threadIdx.x == 0) *in_peer(&word) = d.in[1];  // blamed
  CLUSTER_SYNC();
  d.out[blockIdx.x * 32 + threadIdx.x] = word;
}

template <bool Fixed>
__global__ void __cluster_dims__(2) cluster_scope_between_clusters(Data d) {
  int* const counter = &d.out[Fixed ? blockIdx.x / 2 : 0];
  asm volatile("red.relaxed.cluster.add.u32 [%0], 1;" ::"l"(counter) : "memory");  // blamed
}

}  // namespace

std::vector<Scenario> hopper_scenarios() {
  return {
      TWINS(bulk_load_read_before_its_wait, "data-race", "waited for that phase of its mbarrier", 1, 64),
      TWINS(bulk_load_awaited_by_one_thread, "data-race", "waited for that phase of its mbarrier", 1, 64),
      TWINS(wait_for_a_phase_that_is_over, "data-race", "waited for that phase of its mbarrier", 1, 64),
      TWINS(too_many_bytes_expected, "hang", "expects 16 more bytes", 1, 64),
      TWINS(too_few_arrivals, "hang", "lacks 1 of its 64 arrivals", 1, 64),
      TWINS(relaxed_arrival, "data-race", "nothing orders the write", 1, 64),
      TWINS(copy_on_an_mbarrier_read_early, "data-race", "waited for that phase of its mbarrier", 1, 64),
      TWINS(refill_without_a_proxy_fence, "data-race", "no proxy fence", 1, 64),
      TWINS(proxy_fence_after_the_barrier, "data-race", "before the barrier", 1, 64),
      TWINS(bulk_source_overwritten, "data-race", "has read its source only once", 1, 64),
      TWINS(bulk_destination_read_early, "data-race", "without .read", 1, 64),
#ifdef __CUDACC_DEBUG__
      // Here ptxas waits for each wgmma by itself.
      {"accumulator_read_early", accumulator_read_early<false>, nullptr, nullptr, nullptr, 1, 128},
#else
      TWINS(accumulator_read_early, "data-race", "an accumulator is read", 1, 128),
      TWINS(accumulator_scaled_without_a_fence, "data-race", "no wgmma.fence lies between", 1, 128),
#endif
      TWINS(factor_overwritten, "data-race", "the wgmma is over only once", 1, 128),
      TWINS(descriptor_past_its_tile, "out-of-bounds", "'factor'", 1, 128),
      TWINS(peer_read_without_a_cluster_barrier, "data-race", "another block", 4, 32),
      TWINS(exit_while_a_peer_reads, "data-race", "a block may exit", 4, 32),
      TWINS(peer_written_before_it_starts, "sync-misuse", "known to have started", 4, 32),
      TWINS(cluster_scope_between_clusters, "data-race", "cluster-scoped atomic", 4, 32),
  };
}

}  // namespace warpfuzz::testing
