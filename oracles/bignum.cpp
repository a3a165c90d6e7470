#include "oracles/bignum.hpp"

#include <stdexcept>

namespace oracles::bignum {
namespace {

constexpr int kLeastSignificantFirst = -1;
constexpr int kNativeEndian = 0;
constexpr size_t kWordBits = 32;

size_t bit_length(const Integer& value) { return mpz_sizeinbase(value.get_mpz_t(), 2); }

bool is_even(const Integer& value) { return mpz_tstbit(value.get_mpz_t(), 0) == 0; }

}  // namespace

Integer from_words(std::span<const uint32_t> words) {
  Integer value;
  mpz_import(value.get_mpz_t(), words.size(), kLeastSignificantFirst, sizeof(uint32_t), kNativeEndian, 0,
             words.data());
  return value;
}

void append_words(const Integer& value, size_t count, std::vector<uint32_t>& words) {
  if (value < 0 || bit_length(value) > count * kWordBits) {
    throw std::out_of_range(value.get_str() + " does not fit in " + std::to_string(count) +
                            " unsigned words");
  }
  words.resize(words.size() + count);
  mpz_export(&words[words.size() - count], nullptr, kLeastSignificantFirst, sizeof(uint32_t), kNativeEndian,
             0, value.get_mpz_t());
}

Integer wrapped(const Integer& value, size_t bits) {
  Integer low;
  mpz_fdiv_r_2exp(low.get_mpz_t(), value.get_mpz_t(), bits);
  return low;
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
  const Integer half = (m + 1) / 2;
  return mod_mul(a * b, mod_exp(half, bits, m), m);
}

Integer mod_mul(const Integer& a, const Integer& b, const Integer& m) {
  return is_even(m) ? Integer(0) : Integer(a * b % m);
}

Integer mod_exp(const Integer& base, const Integer& exponent, const Integer& m) {
  Integer power;
  if (!is_even(m)) mpz_powm(power.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), m.get_mpz_t());
  return power;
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
