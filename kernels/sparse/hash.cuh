#pragma once

#include "sparse/plan.cuh"

namespace SPARSE_NAMESPACE {

/// Above every column, so free slots sort last.
constexpr uint32_t kFree = UINT32_MAX;

/// A set of columns that a block fills together, in shared or global memory.
struct HashTable {
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  /// The column's slot, or kNoSlot if `max_probes` slots all hold others. Adds 1 to `added` if it is new.
  __device__ uint32_t insert(uint32_t column, uint32_t max_probes, uint32_t& added) const {
    constexpr uint32_t kGoldenRatio = 0x9e3779b1;
    uint32_t slot = __umulhi(column * kGoldenRatio, slots);
#pragma unroll 1
    for (uint32_t probe = 0; probe < max_probes; ++probe) {
      const uint32_t held = atomicCAS(&keys[slot], kFree, column);
      added += held == kFree;
      if (held == kFree || held == column) return slot;
      slot = slot + 1 == slots ? 0 : slot + 1;
    }
    return kNoSlot;
  }

  uint32_t* keys;
  uint32_t slots;
};

/// One thread's share of a row's products. It can be put aside at any product and taken up again.
class ProductWalk {
 public:
  __device__ ProductWalk(const Factors& factors, const Row& row)
      : factors_(factors), groups_(row), next_a_(row.begin + groups_.index), a_end_(row.begin + row.entries) {
    find_row();
  }

  __device__ bool active() const { return b_ < b_end_; }
  /// Where the present product's factors are among the entries of A and of B.
  __device__ uint32_t a_entry() const { return next_a_ - groups_.count; }
  __device__ uint32_t b_entry() const { return b_; }
  __device__ uint32_t column() const { return factors_.b.columns[b_]; }

  __device__ void advance() {
    b_ += groups_.lanes;
    find_row();
  }

 private:
  __device__ void find_row() {
#pragma unroll 1
    for (; !active() && next_a_ < a_end_; next_a_ += groups_.count) {
      const uint32_t b_row = factors_.a.columns[next_a_];
      b_ = factors_.b.offsets[b_row] + groups_.lane;
      b_end_ = factors_.b.offsets[b_row + 1];
    }
  }

  const Factors& factors_;
  Groups groups_;
  uint32_t next_a_;
  uint32_t a_end_;
  uint32_t b_ = 0;
  uint32_t b_end_ = 0;
};

}  // namespace SPARSE_NAMESPACE
