#pragma once

#include <cuda.h>

#include "dense/common.cuh"

/// Hopper's asynchronous instructions, in the forms that the product needs.
namespace DENSE_NAMESPACE {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

class Mbarrier {
 public:
  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(shared_address(this)), "r"(arrivals) : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(shared_address(this)) : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(this)), "r"(bytes)
                 : "memory");
  }
  __device__ void wait_for_phase(int phase) {
    for (int is_over = 0; is_over == 0;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                   : "=r"(is_over)
                   : "r"(shared_address(this)), "r"(phase % 2)
                   : "memory");
    }
  }

 private:
  uint64_t state_;
};

__device__ inline void proxy_fence() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

__device__ inline void load_tile(void* tile, const CUtensorMap& map, int row, int col, Mbarrier& loaded) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
      "[%4];"
      :
      : "r"(shared_address(tile)), "l"(&map), "r"(col), "r"(row), "r"(shared_address(&loaded))
      : "memory");
}

__device__ inline void store_tile(const void* tile, const CUtensorMap& map, int row, int col) {
  asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%1, {%2, %3}], [%0];"
               :
               : "r"(shared_address(tile)), "l"(&map), "r"(col), "r"(row)
               : "memory");
  asm volatile("cp.async.bulk.commit_group;");
}

__device__ inline void wait_until_stores_have_read() {
  asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

/// Describes to `wgmma` a tile whose rows have 128 bytes, and are swizzled in groups of eight.
__device__ inline uint64_t descriptor_of(const void* start) {
  constexpr uint64_t kGroupStride = uint64_t{8 * 128 / 16} << 32;
  constexpr uint64_t kSwizzle = uint64_t{1} << 62;
  return (shared_address(start) & 0x3ffff) / 16 | kGroupStride | kSwizzle;
}

/// A thread's part of the 64 x 32 sums of a warpgroup.
struct Accumulator {
  float sums[16] = {};

#define SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define ALL_SUMS SUMS(0), SUMS(4), SUMS(8), SUMS(12)
  __device__ void begin_group() { asm volatile("wgmma.fence.sync.aligned;" : ALL_SUMS::"memory"); }
  /// Adds the products of 16 columns of both tiles.
  __device__ void multiply(const void* a, const void* b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, %16, %17, 1, 1, 1, 0, 0;"
        : ALL_SUMS
        : "l"(descriptor_of(a)), "l"(descriptor_of(b))
        : "memory");
  }
  __device__ void commit_group() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }
  template <int Pending>
  __device__ void wait_for_all_but() {
    asm volatile("wgmma.wait_group.sync.aligned %16;" : ALL_SUMS : "n"(Pending) : "memory");
  }
#undef ALL_SUMS
#undef SUMS

  __device__ static int row_of(int i) {
    return threadIdx.x / kWarpSize * 16 + i / 2 % 2 * 8 + threadIdx.x / 4 % 8;
  }
  __device__ static int col_of(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }
};

}  // namespace DENSE_NAMESPACE
