#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "warpfuzz/oracles/gmp.hpp"

/// References with the built-in big-integer kernels' own conventions. R is 2^bits.
namespace oracles::bignum {

using warpfuzz::oracles::from_words;
using warpfuzz::oracles::Integer;
using warpfuzz::oracles::wrapped;

/// Appends exactly `count` words, and throws if `value` needs more.
void append_words(const Integer& value, size_t count, std::vector<uint32_t>& words);

/// a * 2^distance mod R.
Integer shift_left(const Integer& a, const Integer& distance, size_t bits);
Integer shift_right(const Integer& a, const Integer& distance);

/// Dividing by zero gives the quotient R - 1 and the remainder a.
Integer quotient(const Integer& a, const Integer& b, size_t bits);
Integer remainder(const Integer& a, const Integer& b);

// These three give 0 for an even modulus.

/// a * b / R mod m.
Integer montgomery_product(const Integer& a, const Integer& b, const Integer& m, size_t bits);
Integer mod_mul(const Integer& a, const Integer& b, const Integer& m);
Integer mod_exp(const Integer& base, const Integer& exponent, const Integer& m);

/// (n + 1)^message * nonce^n mod n^2.
Integer paillier_encrypt(const Integer& n, const Integer& message, const Integer& nonce);

/// The least odd prime above `start`, or 3 if that prime would not be below R.
Integer next_odd_prime(const Integer& start, size_t bits);

}  // namespace oracles::bignum
