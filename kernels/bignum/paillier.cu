#include "bignum/launch.cuh"
#include "bignum/mod_exp.cuh"

namespace BIGNUM_NAMESPACE {

/// -x mod m, for x below m.
template <class S, class Digit>
__device__ Digit negate_modulo(S slot, Digit x, Digit m) {
  return is_zero(slot, x) ? x : minus(slot, m, x);
}

/// The part of a private key that belongs to one prime p; q is the other.
template <class S, class Digit = typename S::Digit>
struct PrimeKey {
  Digit p;
  Montgomery<S> field;
  Digit q_inverse;  ///< Modulo p, in Montgomery form.

  /// x / q mod p.
  __device__ Digit over_q(Digit x) const { return field.multiply(q_inverse, x); }
};

/// Inverts by Fermat's little theorem.
template <class S, class Digit>
__device__ __noinline__ PrimeKey<S> key_for(S slot, Digit p, Digit q) {
  const Montgomery<S> field(slot, p);
  return {p, field, power_by_sliding_window(field, field.to_form(q), minus(slot, p, slot.small(2)))};
}

/// The message modulo p, from ciphertext^(p - 1) = 1 - message * q * p modulo p^2.
template <class S, class Digit>
__device__ __noinline__ Digit decrypt_modulo(S slot, PrimeKey<S> key, Digit ciphertext) {
  const Montgomery<S> ring(slot, low_product(slot, key.p, key.p));
  const Digit exponent = minus(slot, key.p, slot.small(1));
  const Digit power = ring.from_form(power_by_sliding_window(ring, ring.to_form(ciphertext), exponent));
  // The division by p is exact, so a product with its inverse does it.
  const Digit quotient = low_product(slot, minus(slot, power, slot.small(1)), inverse_modulo_r(slot, key.p));
  return negate_modulo(slot, key.over_q(quotient), key.p);
}

/// The number below p * q with these two residues.
template <class S, class Digit>
__device__ Digit chinese_remainder(S slot, const PrimeKey<S>& key, Digit q, Digit modulo_p, Digit modulo_q) {
  const Digit steps = sign_of_difference(slot, modulo_p, modulo_q) >= 0
                          ? key.over_q(minus(slot, modulo_p, modulo_q))
                          : negate_modulo(slot, key.over_q(minus(slot, modulo_q, modulo_p)), key.p);
  return plus(slot, modulo_q, low_product(slot, steps, q));
}

struct PaillierEncrypt {
  template <class S, class Digit = typename S::Digit>
  __device__ static void apply(S slot, size_t i, const Word* keys, const Word* message, const Word* nonce,
                               Word* ciphertext) {
    const Digit n = slot.load(keys, i);
    const Montgomery<S> ring(slot, low_product(slot, n, n));
    const Digit blinding = power_by_sliding_window(ring, ring.to_form(slot.load(nonce, i)), n);
    const Digit encoded = plus(slot, low_product(slot, slot.load(message, i), n), slot.small(1));
    slot.store(ciphertext, i, ring.multiply(blinding, encoded));
  }
};

struct PaillierDecrypt {
  template <class S, class Digit = typename S::Digit>
  __device__ static void apply(S slot, size_t i, const Word* first_primes, const Word* second_primes,
                               const Word* ciphertexts, Word* message) {
    const Digit p = slot.load(first_primes, i);
    const Digit q = slot.load(second_primes, i);
    const Digit ciphertext = slot.load(ciphertexts, i);
    const PrimeKey<S> key = key_for(slot, p, q);
    const Digit modulo_p = decrypt_modulo(slot, key, ciphertext);
    const Digit modulo_q = decrypt_modulo(slot, key_for(slot, q, p), ciphertext);
    slot.store(message, i, chinese_remainder(slot, key, q, modulo_p, modulo_q));
  }
};

cudaError_t paillier_encrypt(Batch batch, const Word* n, const Word* message, const Word* nonce,
                             Word* ciphertext) {
  return launch_element_wise<PaillierEncrypt>(batch, n, message, nonce, ciphertext);
}

cudaError_t paillier_decrypt(Batch batch, const Word* p, const Word* q, const Word* ciphertext,
                             Word* message) {
  return launch_element_wise<PaillierDecrypt>(batch, p, q, ciphertext, message);
}

}  // namespace BIGNUM_NAMESPACE
