#include "bignum/launch.cuh"
#include "bignum/mod_exp.cuh"

namespace BIGNUM_NAMESPACE {

struct SlidingWindow {
  template <class S, class Digit>
  __device__ static Digit of(S slot, Digit base, Digit exponent, Digit m) {
    const Montgomery<S> ring(slot, m);
    return ring.from_form(power_by_sliding_window(ring, ring.to_form(base), exponent));
  }
};

struct FixedWindow {
  template <class S, class Digit>
  __device__ static Digit of(S slot, Digit base, Digit exponent, Digit m) {
    const Montgomery<S> ring(slot, m);
    return ring.from_form(power_by_fixed_window(ring, ring.to_form(base), exponent));
  }
};

cudaError_t mod_exp_sliding(Batch batch, const Word* base, const Word* exponent, const Word* m, Word* out) {
  return launch_element_wise<Modular<SlidingWindow>>(batch, base, exponent, m, out);
}

cudaError_t mod_exp_fixed(Batch batch, const Word* base, const Word* exponent, const Word* m, Word* out) {
  return launch_element_wise<Modular<FixedWindow>>(batch, base, exponent, m, out);
}

}  // namespace BIGNUM_NAMESPACE
