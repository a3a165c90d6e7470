#pragma once

#include "tfhe/field.cuh"

namespace TFHE_NAMESPACE {

constexpr int kStagesPerPass = 3;
constexpr int kValuesPerThread = 1 << kStagesPerPass;

__device__ inline int log2_of(int power_of_two) { return __ffs(power_of_two) - 1; }

/// The block's dynamic shared memory. It starts with a polynomial for each team.
__device__ inline Field* shared_memory() {
  extern __shared__ Field workspace[];
  return workspace;
}

/// N / 8 adjacent threads that transform a polynomial in place in shared memory. All teams of a block
/// transform at once.
///
/// In each pass a thread loads 8 values that lie N / 8 apart, takes them through up to three radix-2 stages
/// in registers, and stores them transposed: at their indices rotated left by one bit for each stage. So
/// every pass finds its pairs at the same places, and after log N stages the indices have come full circle.
///
/// Twiddles form a binary tree. Entry k, from 1 up, is psi to the power of k's reversed bits, and its
/// children are its square root and that of its negative. Entry N + k is its inverse; entry 0 is 1 / N.
class Team {
 public:
  __device__ explicit Team(const Context& context)
      : twiddles_(context.twiddles),
        degree_(context.parameters.ring_degree),
        log_degree_(log2_of(degree_)),
        rank_(threadIdx.x & (degree_ / kValuesPerThread - 1)),
        index_(threadIdx.x >> (log_degree_ - kStagesPerPass)) {}

  __device__ int degree() const { return degree_; }
  /// Among the teams of the block.
  __device__ int index() const { return index_; }
  /// Of this thread's value `i`.
  __device__ int position(int i) const { return rank_ + (i << (log_degree_ - kStagesPerPass)); }
  __device__ Field& value(int i) const { return value_of(index_, i); }
  __device__ Field& value_of(int team, int i) const { return cell(team, position(i)); }

  // Each transform begins and ends with a barrier.

  __device__ void forward() const {
    for (int done = 0, stages = first_stages(); done < log_degree_; done += stages, stages = kStagesPerPass) {
      Field values[kValuesPerThread];
      load(values, 0);
      forward_butterflies(values, root_after(done), stages);
      store(values, stages);
    }
    __syncthreads();
  }

  __device__ void inverse() const {
    for (int left = log_degree_; left > 0; left -= kStagesPerPass) {
      const int stages = min(left, kStagesPerPass);
      Field values[kValuesPerThread];
      load(values, stages);
      inverse_butterflies(values, root_after(left - stages), stages);
      if (left == stages) scale(values);
      store(values, 0);
    }
    __syncthreads();
  }

 private:
  /// The swizzle spreads transposed accesses over the banks.
  __device__ Field& cell(int team, int at) const {
    return shared_memory()[team * degree_ + (at ^ (at >> 4 & 7))];
  }

  __device__ Field& rotated_value(int i, int bits) const {
    const int at = position(i);
    return cell(index_, (at << bits | at >> (log_degree_ - bits)) & (degree_ - 1));
  }

  __device__ void load(Field (&values)[kValuesPerThread], int rotation) const {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kValuesPerThread; ++i) values[i] = rotated_value(i, rotation);
  }

  __device__ void store(const Field (&values)[kValuesPerThread], int rotation) const {
#ifndef PLANT_NTT_BARRIER
    __syncthreads();
#endif
#pragma unroll
    for (int i = 0; i < kValuesPerThread; ++i) rotated_value(i, rotation) = values[i];
  }

  /// The short pass comes first, so that a thread's values always share one subtree of twiddles.
  __device__ int first_stages() const { return (log_degree_ - 1) % kStagesPerPass + 1; }
  __device__ int root_after(int stages) const { return 1 << stages | (rank_ & ((1 << stages) - 1)); }

  __device__ void forward_butterflies(Field (&values)[kValuesPerThread], int root, int stages) const {
#pragma unroll
    for (int stage = 0; stage < kStagesPerPass; ++stage) {
      if (stage >= stages) continue;
      const int span = kValuesPerThread / 2 >> stage;
#pragma unroll
      for (int i = 0; i < kValuesPerThread; ++i) {
        if (i & span) continue;
        const Field twisted = multiply(values[i + span], twiddles_[(root << stage) + i / (2 * span)]);
        values[i + span] = subtract(values[i], twisted);
        values[i] = add(values[i], twisted);
      }
    }
  }

  __device__ void inverse_butterflies(Field (&values)[kValuesPerThread], int root, int stages) const {
#pragma unroll
    for (int stage = kStagesPerPass - 1; stage >= 0; --stage) {
      if (stage >= stages) continue;
      const int span = kValuesPerThread / 2 >> stage;
#pragma unroll
      for (int i = 0; i < kValuesPerThread; ++i) {
        if (i & span) continue;
        const Field difference = subtract(values[i], values[i + span]);
        values[i] = add(values[i], values[i + span]);
        values[i + span] = multiply(difference, twiddles_[degree_ + (root << stage) + i / (2 * span)]);
      }
    }
  }

  __device__ void scale(Field (&values)[kValuesPerThread]) const {
#pragma unroll
    for (int i = 0; i < kValuesPerThread; ++i) values[i] = multiply(values[i], twiddles_[0]);
  }

  const Field* twiddles_;
  int degree_;
  int log_degree_;
  int rank_;
  int index_;
};

}  // namespace TFHE_NAMESPACE
