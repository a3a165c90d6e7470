#include "bignum/add.cuh"
#include "bignum/launch.cuh"

namespace BIGNUM_NAMESPACE {

struct Add {
  template <class S>
  __device__ static void apply(S slot, size_t i, const Word* a, const Word* b, Word* sum, uint32_t* carry) {
    const auto result = add_with_carry(slot, slot.load(a, i), slot.load(b, i));
    slot.store(sum, i, result.digit);
    if (slot.lane() == 0) carry[i] = result.carry;
  }
};

struct Subtract {
  template <class S>
  __device__ static void apply(S slot, size_t i, const Word* a, const Word* b, Word* difference,
                               uint32_t* borrow) {
    const auto result = subtract_with_borrow(slot, slot.load(a, i), slot.load(b, i));
    slot.store(difference, i, result.digit);
    if (slot.lane() == 0) borrow[i] = result.carry;
  }
};

struct Compare {
  template <class S>
  __device__ static void apply(S slot, size_t i, const Word* a, const Word* b, int32_t* sign) {
    const int result = sign_of_difference(slot, slot.load(a, i), slot.load(b, i));
    if (slot.lane() == 0) sign[i] = result;
  }
};

struct Shift {
  template <class S>
  __device__ static void apply(S slot, size_t i, const Word* a, const uint32_t* distance, int direction,
                               Word* out) {
    const int bounded = min(distance[i], static_cast<uint32_t>(slot.bits()));
    slot.store(out, i, shifted(slot, slot.load(a, i), direction * bounded));
  }
};

cudaError_t add(Batch batch, const Word* a, const Word* b, Word* sum, uint32_t* carry) {
  return launch_element_wise<Add>(batch, a, b, sum, carry);
}

cudaError_t subtract(Batch batch, const Word* a, const Word* b, Word* difference, uint32_t* borrow) {
  return launch_element_wise<Subtract>(batch, a, b, difference, borrow);
}

cudaError_t compare(Batch batch, const Word* a, const Word* b, int32_t* sign) {
  return launch_element_wise<Compare>(batch, a, b, sign);
}

cudaError_t shift_left(Batch batch, const Word* a, const uint32_t* distance, Word* out) {
  return launch_element_wise<Shift>(batch, a, distance, 1, out);
}

cudaError_t shift_right(Batch batch, const Word* a, const uint32_t* distance, Word* out) {
  return launch_element_wise<Shift>(batch, a, distance, -1, out);
}

}  // namespace BIGNUM_NAMESPACE
