#include "bignum/launch.cuh"
#include "bignum/montgomery.cuh"

namespace BIGNUM_NAMESPACE {

struct RedcProduct {
  template <class S, class Digit>
  __device__ static Digit of(S slot, Digit a, Digit b, Digit m) {
    return redc(slot, wide_product(slot, a, b), m);
  }
};

struct CiosProduct {
  template <class S, class Digit>
  __device__ static Digit of(S slot, Digit a, Digit b, Digit m) {
    return cios(slot, a, b, m, -inverse_of_digit(m));
  }
};

struct PlainProduct {
  template <class S, class Digit>
  __device__ static Digit of(S slot, Digit a, Digit b, Digit m) {
    const Montgomery<S> ring(slot, m);
    return ring.multiply(ring.to_form(a), b);
  }
};

cudaError_t montgomery_redc(Batch batch, const Word* a, const Word* b, const Word* m, Word* out) {
  return launch_element_wise<Modular<RedcProduct>>(batch, a, b, m, out);
}

cudaError_t montgomery_cios(Batch batch, const Word* a, const Word* b, const Word* m, Word* out) {
  return launch_element_wise<Modular<CiosProduct>>(batch, a, b, m, out);
}

cudaError_t mod_mul(Batch batch, const Word* a, const Word* b, const Word* m, Word* out) {
  return launch_element_wise<Modular<PlainProduct>>(batch, a, b, m, out);
}

}  // namespace BIGNUM_NAMESPACE
