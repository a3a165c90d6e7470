#pragma once

#include "sparse/plan.cuh"
#include "sparse/pool.cuh"

namespace SPARSE_NAMESPACE {

/// The dense accumulator's bitmap of columns, and how far it has got in each row of B. The whole block calls
/// every member function.
class Window {
 public:
  /// `shared` is room for the bitmap, and then for the cursors unless they spill. The bitmap starts clear.
  __device__ Window(const Factors& factors, const Row& row, const Plan& plan, const Pool& pool,
                    uint32_t* shared)
      : factors_(factors), row_(row), groups_(row), width_(plan.capacity), bits_(shared) {
    fill(bits_, words(), 0U);
    if (plan.accumulator == Accumulator::Sliding) {
      cursors_ = plan.spill_bytes != 0 ? static_cast<uint32_t*>(borrow_table(pool)) : bits_ + words();
      fill(cursors_, row.entries, 0U);
    }
    __syncthreads();
  }

  __device__ uint32_t words() const { return (width_ + kWordBits - 1) / kWordBits; }
  __device__ uint32_t first_column() const { return row_.facts.first_column + passed_; }

  /// Marks the columns of the products that fall in the window, and calls `visit(a_entry, b_entry, place)`
  /// for each. A barrier follows.
  template <class Visit>
  __device__ void mark(Visit visit) {
#pragma unroll 1
    for (uint32_t i = groups_.index; i < row_.entries; i += groups_.count) mark_row(i, visit);
    __syncthreads();
  }

  /// Unlike the others, this is for one thread. It clears the word.
  __device__ uint32_t take_word(uint32_t word) {
    const uint32_t bits = bits_[word];
    bits_[word] = 0;
    return bits;
  }

  /// False if the row is finished. Otherwise a barrier follows.
  __device__ bool slide() {
    if (row_.facts.span - passed_ <= width_) return false;
    passed_ += width_;
    __syncthreads();
    return true;
  }

  __device__ void close(const Plan& plan, const Pool& pool) {
    if (plan.spill_bytes != 0) return_table(pool, cursors_);
  }

 private:
  template <class Visit>
  __device__ void mark_row(uint32_t i, Visit visit) {
    const uint32_t b_row = factors_.a.columns[row_.begin + i];
    const uint32_t b_begin = factors_.b.offsets[b_row];
    const uint32_t b_length = factors_.b.offsets[b_row + 1] - b_begin;
    const uint32_t resume = cursors_ != nullptr ? cursors_[i] : 0;
    uint32_t reached = 0;
#pragma unroll 1
    for (uint32_t j = resume + groups_.lane; j < b_length; j += groups_.lanes) {
      const uint32_t place = factors_.b.columns[b_begin + j] - first_column();
      if (place >= width_) break;
      atomicOr(&bits_[place / kWordBits], 1U << place % kWordBits);
      visit(row_.begin + i, b_begin + j, place);
      reached = j + 1;
    }
    if (cursors_ == nullptr) return;
    // Every lane of the group must have read the cursor before one moves it.
    groups_.sync();
    if (reached != 0) atomicMax(&cursors_[i], reached);
  }

  const Factors& factors_;
  const Row& row_;
  Groups groups_;
  uint32_t width_;
  uint32_t* bits_;
  uint32_t* cursors_ = nullptr;
  uint32_t passed_ = 0;
};

}  // namespace SPARSE_NAMESPACE
