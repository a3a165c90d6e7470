#pragma once

#include "bignum/bignum.hpp"
#include "bignum/digit.cuh"

namespace BIGNUM_NAMESPACE {

constexpr int kWarpSize = 32;

/// The adjacent lanes that hold one number, least significant digit in the lowest. A function that takes a
/// slot is collective: all its lanes call it together, each with its own digit of every number. The slots of
/// a warp are independent and may diverge.
///
/// The width is a run-time value, which keeps the kernels few. A whole warp is compiled apart, because with a
/// constant member mask the hardware need not check before each shuffle that the lanes have converged.
template <class DigitType, bool kWholeWarp>
class Slot {
 public:
  using Digit = DigitType;

  __device__ explicit Slot(int width) : width_(width) {}

  __device__ int width() const { return kWholeWarp ? kWarpSize : width_; }
  __device__ int bits() const { return width() * kDigitBits<Digit>; }
  __device__ int lane() const { return threadIdx.x & (width() - 1); }

  /// This lane's digit of a number below B.
  __device__ Digit small(Digit value) const { return lane() == 0 ? value : 0; }

  __device__ Digit load(const Word* numbers, size_t index) const {
    return reinterpret_cast<const Digit*>(numbers)[index * width() + lane()];
  }
  __device__ void store(Word* numbers, size_t index, Digit digit) const {
    reinterpret_cast<Digit*>(numbers)[index * width() + lane()] = digit;
  }

  /// Bit i is the vote of the slot's lane i.
  __device__ uint32_t ballot(bool vote) const {
    return (__ballot_sync(members(), vote) & own_lanes()) >> first_lane();
  }

  /// The value in lane `source`, modulo the width.
  template <class T>
  __device__ T from_lane(T value, int source) const {
    return __shfl_sync(members(), value, source, width());
  }

  /// The value in lane `source`, or 0 if there is no such lane.
  __device__ Digit from_lane_or_zero(Digit value, int source) const {
    const Digit found = from_lane(value, source);
    return source >= 0 && source < width() ? found : 0;
  }

 private:
  __device__ int first_lane() const { return threadIdx.x & (kWarpSize - width()); }
  __device__ uint32_t own_lanes() const { return ~0U >> (kWarpSize - width()) << first_lane(); }

  __device__ uint32_t members() const {
#ifdef PLANT_FULL_WARP_MASK
    return 0xffffffffU;
#else
    return own_lanes();
#endif
  }

  int width_;
};

}  // namespace BIGNUM_NAMESPACE
