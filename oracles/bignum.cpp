#include "oracles/bignum.hpp"

namespace oracles::bignum {
namespace {

namespace gmp = warpfuzz::oracles;

size_t bit_length(const Integer& value) { return mpz_sizeinbase(value.get_mpz_t(), 2); }

bool is_even(const Integer& value) { return mpz_tstbit(value.get_mpz_t(), 0) == 0; }

}  // namespace

void append_words(const Integer& value, size_t count, std::vector<uint32_t>& words) {
  const std::vector<uint32_t> more = gmp::to_words(value, count);
  words.insert(words.end(), more.begin(), more.end());
}

Integer shift_left(const Integer& a, const Integer& distance, size_t bits) {
  return distance >= bits ? Integer(0) : wrapped(a << distance.get_ui(), bits);
}

Integer shift_right(const Integer& a, const Integer& distance) { return a >> distance.get_ui(); }

Integer quotient(const Integer& a, const Integer& b, size_t bits) {
  return b == 0 ? wrapped(-1, bits) : Integer(a / b);
}

Integer remainder(const Integer& a, const Integer& b) { return b == 0 ? a : Integer(a % b); }

Integer montgomery_product(const Integer& a, const Integer& b, const Integer& m, size_t bits) {
  return is_even(m) ? Integer(0) : gmp::montgomery_product(a, b, m, bits);
}

Integer mod_mul(const Integer& a, const Integer& b, const Integer& m) {
  return is_even(m) ? Integer(0) : gmp::mod_mul(a, b, m);
}

Integer mod_exp(const Integer& base, const Integer& exponent, const Integer& m) {
  return is_even(m) ? Integer(0) : gmp::mod_exp(base, exponent, m);
}

Integer paillier_encrypt(const Integer& n, const Integer& message, const Integer& nonce) {
  const Integer square = n * n;
  return mod_mul(mod_exp(n + 1, message, square), mod_exp(nonce, n, square), square);
}

Integer next_odd_prime(const Integer& start, size_t bits) {
  Integer prime;
  mpz_nextprime(prime.get_mpz_t(), start.get_mpz_t());
  return prime == 2 || bit_length(prime) > bits ? Integer(3) : prime;
}

}  // namespace oracles::bignum
