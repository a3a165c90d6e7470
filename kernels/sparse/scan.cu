#include "sparse/collectives.cuh"
#include "sparse/host.hpp"

namespace sparse {

/// Scans each block's tile on its own. `tile_totals` is null if there is only one.
__global__ void scan_tiles_kernel(const uint32_t* lengths, uint32_t count, uint32_t* offsets,
                                  uint32_t* tile_totals) {
  const uint32_t i = thread_in_grid();
  const Prefix prefix = scan_block(i < count ? lengths[i] : 0);
  if (i <= count) offsets[i] = prefix.before;
  if (tile_totals != nullptr && threadIdx.x == 0) tile_totals[blockIdx.x] = prefix.total;
}

__global__ void add_tile_offsets_kernel(const uint32_t* tile_offsets, uint32_t count, uint32_t* offsets) {
  const uint32_t i = thread_in_grid();
  if (i <= count) offsets[i] += tile_offsets[blockIdx.x];
}

cudaError_t scan_lengths(const uint32_t* lengths, uint32_t count, uint32_t* offsets) {
  const uint32_t tiles = blocks_for(uint64_t{count} + 1);
  Scratch<uint32_t> totals;
  if (tiles > 1) SPARSE_TRY(totals.allocate(tiles));
  scan_tiles_kernel<<<tiles, kBlockSize>>>(lengths, count, offsets, totals.data());
  if (tiles > 1) {
    SPARSE_TRY(scan_lengths(totals.data(), tiles - 1, totals.data()));
    add_tile_offsets_kernel<<<tiles, kBlockSize>>>(totals.data(), count, offsets);
  }
  return cudaGetLastError();
}

}  // namespace sparse
