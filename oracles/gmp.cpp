#include "warpfuzz/oracles/gmp.hpp"

#include <stdexcept>
#include <string>

namespace warpfuzz::detail {

constexpr int kLeastSignificantFirst = -1;
constexpr int kNativeEndian = 0;

mpz_class read_words(const void* words, size_t count, size_t word_bytes) {
  mpz_class value;
  mpz_import(value.get_mpz_t(), count, kLeastSignificantFirst, word_bytes, kNativeEndian, 0, words);
  return value;
}

void write_words(const mpz_class& value, void* zeros, size_t count, size_t word_bytes) {
  if (value == 0) return;
  if (value < 0 || mpz_sizeinbase(value.get_mpz_t(), 2) > count * word_bytes * 8)
    throw std::out_of_range(value.get_str() + " does not fit in " + std::to_string(count) +
                            " unsigned words");
  mpz_export(zeros, nullptr, kLeastSignificantFirst, word_bytes, kNativeEndian, 0, value.get_mpz_t());
}

}  // namespace warpfuzz::detail

namespace warpfuzz::oracles {
namespace {

/// GMP would raise a signal.
void require_modulus(const Integer& m) {
  if (m <= 0) throw std::invalid_argument("the modulus " + m.get_str() + " is not positive");
}

}  // namespace

Integer wrapped(const Integer& value, size_t bits) {
  Integer low;
  mpz_fdiv_r_2exp(low.get_mpz_t(), value.get_mpz_t(), bits);
  return low;
}

Integer mod_mul(const Integer& a, const Integer& b, const Integer& m) {
  require_modulus(m);
  Integer product = a * b;
  mpz_mod(product.get_mpz_t(), product.get_mpz_t(), m.get_mpz_t());
  return product;
}

Integer mod_exp(const Integer& base, const Integer& exponent, const Integer& m) {
  require_modulus(m);
  if (exponent < 0) return mod_exp(mod_inverse(base, m), -exponent, m);
  Integer power;
  mpz_powm(power.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), m.get_mpz_t());
  return power;
}

Integer mod_inverse(const Integer& a, const Integer& m) {
  require_modulus(m);
  Integer inverse;
  if (m != 1 && mpz_invert(inverse.get_mpz_t(), a.get_mpz_t(), m.get_mpz_t()) == 0)
    throw std::invalid_argument(a.get_str() + " has no inverse modulo " + m.get_str());
  return inverse;
}

Integer montgomery_product(const Integer& a, const Integer& b, const Integer& m, size_t bits) {
  return mod_mul(a * b, mod_exp(2, -Integer(bits), m), m);
}

}  // namespace warpfuzz::oracles
