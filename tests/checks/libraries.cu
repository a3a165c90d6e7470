#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <mma.h>

#include <cassert>
#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cuda/atomic>
#include <cuda/barrier>

#include <cub/block/block_scan.cuh>
#include "scenario.hpp"

namespace warpfuzz::testing {
namespace {

namespace cg = cooperative_groups;

template <bool Fixed>
__global__ void cub_storage_used_twice(Data d) {
  using Reduce = cub::BlockReduce<int, 128>;
  __shared__ Reduce::TempStorage storage;
  for (int round = 0; round < d.in[2]; ++round) {
    const int sum = Reduce(storage).Sum(d.in[threadIdx.x] + round);  // blamed
    if (threadIdx.x == 0) d.out[round] = sum;
    if (Fixed) __syncthreads();
  }
}

alignas(4) __device__ unsigned char three_bytes[3];

__global__ void byte_atomics_at_the_end_of_an_object(Data /*d*/) {
  // As libcu++ does it, from CUDA 13 on.
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> word(*reinterpret_cast<unsigned*>(three_bytes));
  unsigned old = word.load();
  while (!word.compare_exchange_weak(old, old ^ 1U << 8 * (threadIdx.x % 3))) continue;
}

template <bool Fixed>
__global__ void misaligned_fragment(Data d) {
  namespace wmma = nvcuda::wmma;
  wmma::fragment<wmma::accumulator, 16, 16, 16, int> tile;
  wmma::load_matrix_sync(tile, d.in + d.in[Fixed ? 8 : 1], 16, wmma::mem_row_major);  // blamed
  wmma::store_matrix_sync(d.out, tile, 16, wmma::mem_row_major);
}

__global__ void cub_partial_tile(Data d) {
  using Load = cub::BlockLoad<int, 64, 2, cub::BLOCK_LOAD_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<int, 64, 2>;
  __shared__ union {
    Load::TempStorage load;
    Sort::TempStorage sort;
  } storage;
  int keys[2];
  Load(storage.load).Load(d.in + kElements - 100, keys, 100, -1);
  __syncthreads();
  Sort(storage.sort).SortDescending(keys);
  assert(keys[0] == (threadIdx.x < 50 ? kElements - 1 - 2 * static_cast<int>(threadIdx.x) : -1));
}

__global__ void groups_of_every_size(Data d) {
  const cg::thread_block block = cg::this_thread_block();
  const int one = d.in[1];
  assert(cg::reduce(cg::tiled_partition<8>(block), one, cg::plus<int>()) == 8);
  assert(cg::reduce(cg::tiled_partition<64>(block), one, cg::plus<int>()) == 64);
  if (threadIdx.x % 3 != 0) return;
  const cg::coalesced_group some = cg::coalesced_threads();
  assert(cg::exclusive_scan(some, one) == static_cast<int>(some.thread_rank()));
}

template <bool Fixed>
__global__ void relaxed_flag(Data d) {
  cuda::atomic_ref<int, cuda::thread_scope_device> flag(d.out[0]);
  if (blockIdx.x == 1) {
    d.out[1] = 7;  // blamed
    flag.store(1, Fixed ? cuda::memory_order_release : cuda::memory_order_relaxed);
  } else {
    while (flag.load(cuda::memory_order_acquire) == 0) continue;
    d.out[2] = d.out[1];
  }
}

template <bool Fixed>
__global__ void written_after_arriving(Data d) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ alignas(Barrier) char room[sizeof(Barrier)];
  __shared__ int tile[64];
  auto& barrier = *reinterpret_cast<Barrier*>(room);
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  if (Fixed) tile[threadIdx.x] = 1;
  auto token = barrier.arrive();
  if (!Fixed) tile[threadIdx.x] = 1;  // blamed
  barrier.wait(cuda::std::move(token));
  d.out[threadIdx.x] = tile[63 - threadIdx.x];
}

/// CUB takes a thread's own items off an inclusive sum again.
__global__ void scan_over_a_spare_slot(Data d) {
  using Scan = cub::BlockScan<int, 64>;
  __shared__ Scan::TempStorage storage;
  if (threadIdx.x < 40) d.fresh[threadIdx.x] = 2;
  int offset;
  Scan(storage).ExclusiveSum(d.fresh[threadIdx.x], offset);
  if (threadIdx.x <= 40) assert(offset == 2 * threadIdx.x);
}

}  // namespace

std::vector<Scenario> library_scenarios() {
  Scenario inside_cub = TWINS(cub_storage_used_twice, "data-race", "variable 'storage'", 1, 128);
#ifdef __CUDACC_DEBUG__
  // PTX built with -G does not say where a function was inlined, so CUB's own store is all there is to blame.
  inside_cub.blamed_line_end = "(val);";
#endif
  return {
      inside_cub,
      TWINS(relaxed_flag, "data-race", "with the read by another block", 2, 1),
      TWINS(written_after_arriving, "data-race", "variable 'tile'", 1, 64),
      TWINS(misaligned_fragment, "misaligned", "not aligned to 16 bytes", 1, 32),
      TOLERATED(byte_atomics_at_the_end_of_an_object, "atomic-on-part-of-a-word", "out-of-bounds", 2, 32),
      QUIET(cub_partial_tile, 2, 64),
      QUIET(groups_of_every_size, 2, 128),
      QUIET(scan_over_a_spare_slot, 1, 64),
  };
}

}  // namespace warpfuzz::testing
