#include "bignum/divide.cuh"
#include "bignum/launch.cuh"
#include "bignum/multiply.cuh"

namespace BIGNUM_NAMESPACE {

template <class S, class Digit>
__device__ void store_wide(S slot, Word* numbers, size_t index, Wide<Digit> value) {
  slot.store(numbers, 2 * index, value.low);
  slot.store(numbers, 2 * index + 1, value.high);
}

struct MulLo {
  template <class S>
  __device__ static void apply(S slot, size_t i, const Word* a, const Word* b, Word* product) {
    slot.store(product, i, low_product(slot, slot.load(a, i), slot.load(b, i)));
  }
};

struct MulWide {
  template <class S>
  __device__ static void apply(S slot, size_t i, const Word* a, const Word* b, Word* product) {
    store_wide(slot, product, i, wide_product(slot, slot.load(a, i), slot.load(b, i)));
  }
};

struct SqrWide {
  template <class S>
  __device__ static void apply(S slot, size_t i, const Word* a, Word* square) {
    store_wide(slot, square, i, wide_square(slot, slot.load(a, i)));
  }
};

struct QuoRem {
  template <class S, class Digit = typename S::Digit>
  __device__ static void apply(S slot, size_t i, const Word* a, const Word* b, Word* quotient,
                               Word* remainder) {
    const Digit dividend = slot.load(a, i);
    const Digit divisor = slot.load(b, i);
    const Division<Digit> result = is_zero(slot, divisor)
                                       ? Division<Digit>{~Digit{0}, dividend}
                                       : divide_wide(slot, Wide<Digit>{dividend, 0}, divisor);
    slot.store(quotient, i, result.quotient);
    slot.store(remainder, i, result.remainder);
  }
};

cudaError_t mul_lo(Batch batch, const Word* a, const Word* b, Word* product) {
  return launch_element_wise<MulLo>(batch, a, b, product);
}

cudaError_t mul_wide(Batch batch, const Word* a, const Word* b, Word* product) {
  return launch_element_wise<MulWide>(batch, a, b, product);
}

cudaError_t sqr_wide(Batch batch, const Word* a, Word* square) {
  return launch_element_wise<SqrWide>(batch, a, square);
}

cudaError_t quo_rem(Batch batch, const Word* a, const Word* b, Word* quotient, Word* remainder) {
  return launch_element_wise<QuoRem>(batch, a, b, quotient, remainder);
}

}  // namespace BIGNUM_NAMESPACE
