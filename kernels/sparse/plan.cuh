#pragma once

#include "sparse/collectives.cuh"

namespace SPARSE_NAMESPACE {

constexpr uint32_t kWordBytes = sizeof(uint32_t);
constexpr uint32_t kWordBits = 32;
/// Each window of a dense row visits every cursor. Beyond this many visits for each product, hashing is less
/// work.
constexpr uint64_t kMaxVisitsPerProduct = 32;

enum class Accumulator {
  Direct,   ///< The row of A has one entry, so the result is a scaled row of B.
  Hash,     ///< Open addressing with linear probing.
  Dense,    ///< One window holds every column.
  Sliding,  ///< A window moves along the columns, with a cursor in each row of B.
};

struct Plan {
  Accumulator accumulator;
  uint32_t capacity;     ///< The slots of a hash table, or the columns of a window.
  bool fits;             ///< A larger budget would not help.
  uint64_t spill_bytes;  ///< The global memory that the table or the cursors need, if any.
};

/// A row of A, with what is known of that row of the product.
struct Row {
  __device__ Row(const Factors& factors, uint32_t row)
      : begin(factors.a.offsets[row]),
        entries(factors.a.offsets[row + 1] - begin),
        length(factors.lengths[row]),
        facts(factors.facts[row]) {}

  uint32_t begin;
  uint32_t entries;
  uint32_t length;
  RowFacts facts;
};

/// A column takes a value and a bit, and the bits come in whole words.
__device__ inline uint32_t window_columns(uint32_t bytes, const Budget& budget) {
  return min((bytes - kWordBytes) * 8 / (budget.value_bytes * 8 + 1), budget.window_columns);
}

__device__ inline bool is_dense(const Row& row, const Budget& budget) {
  // The symbolic pass handles a word of columns for the price of one.
  const uint32_t span = budget.value_bytes == 0 ? (row.facts.span - 1) / kWordBits + 1 : row.facts.span;
  return span <= uint64_t{row.length} * budget.dense_spread;
}

/// The cursors stay in shared memory if they take at most half of it.
__device__ inline Plan sliding_plan(const Row& row, const Budget& budget) {
  const uint64_t cursor_bytes = uint64_t{row.entries} * kWordBytes;
  const bool spills = cursor_bytes > budget.shared_bytes / 2;
  const uint32_t window_bytes = budget.shared_bytes - (spills ? 0 : cursor_bytes);
  return {Accumulator::Sliding, window_columns(window_bytes, budget), false, spills ? cursor_bytes : 0};
}

/// Both the choice of a row's class and the block that gets the row follow this.
__device__ inline Plan plan_row(const Row& row, const Budget& budget) {
  const uint32_t slots = row.length + row.length / 3 + 1;
  const uint64_t table_bytes = uint64_t{slots} * (kWordBytes + budget.value_bytes);
  const bool table_fits = table_bytes <= budget.shared_bytes;
  if (row.entries == 1) return {Accumulator::Direct, 0, table_fits, 0};
  if (is_dense(row, budget)) {
    const uint32_t span = row.facts.span;
    if (span <= window_columns(budget.shared_bytes, budget)) return {Accumulator::Dense, span, true, 0};
    const Plan sliding = sliding_plan(row, budget);
    const uint64_t visits = uint64_t{span / sliding.capacity} * row.entries;
    if (!table_fits && visits <= kMaxVisitsPerProduct * row.facts.products) return sliding;
  }
  return {Accumulator::Hash, slots, table_fits, table_fits ? 0 : table_bytes};
}

/// The block is cut into groups of adjacent lanes, and a group walks one row of B at a time.
struct Groups {
  /// Enough lanes for the mean row, and for the longest not to hold up the block.
  __device__ explicit Groups(const Row& row) {
    const uint32_t for_longest = uint64_t{row.facts.longest} * blockDim.x / row.facts.products;
    const uint32_t wanted = min(max(max(row.facts.products / row.entries, for_longest), 1U), kWarpSize);
    const uint32_t lane_bits = kWordBits - __clz(wanted - 1);
    lanes = 1U << lane_bits;
    lane = threadIdx.x & (lanes - 1);
    index = threadIdx.x >> lane_bits;
    count = blockDim.x >> lane_bits;
  }

  __device__ void sync() const {
    __syncwarp(kAllLanes >> (kWarpSize - lanes) << (threadIdx.x % kWarpSize - lane));
  }

  uint32_t lanes;
  uint32_t lane;
  uint32_t index;
  uint32_t count;
};

}  // namespace SPARSE_NAMESPACE
