#pragma once

#include <gmpxx.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace warpfuzz::detail {
mpz_class read_words(const void* words, size_t count, size_t word_bytes);
void write_words(const mpz_class& value, void* zeros, size_t count, size_t word_bytes);
}  // namespace warpfuzz::detail

/// Big-integer references by GMP. Link `warpfuzz::oracle_gmp`.
namespace warpfuzz::oracles {

using Integer = mpz_class;

/// Words are unsigned, of any width, and least significant first.
template <typename Word>
Integer from_words(const Word* words, size_t count) {
  static_assert(std::is_unsigned_v<Word>);
  return detail::read_words(words, count, sizeof(Word));
}
template <typename Words>
Integer from_words(const Words& words) {
  return from_words(words.data(), words.size());
}

/// Splits `value` into exactly `count` words. Throws `std::out_of_range` if it is negative or needs more.
template <typename Word = uint32_t>
std::vector<Word> to_words(const Integer& value, size_t count) {
  static_assert(std::is_unsigned_v<Word>);
  std::vector<Word> words(count);
  detail::write_words(value, words.data(), count, sizeof(Word));
  return words;
}

/// Returns `value` mod 2^bits, which is never negative.
Integer wrapped(const Integer& value, size_t bits);

// These give a number in [0, m). They throw `std::invalid_argument` unless m is positive and each inverse
// that they need exists.

Integer mod_mul(const Integer& a, const Integer& b, const Integer& m);
Integer mod_exp(const Integer& base, const Integer& exponent, const Integer& m);
Integer mod_inverse(const Integer& a, const Integer& m);
/// a * b / 2^bits mod m.
Integer montgomery_product(const Integer& a, const Integer& b, const Integer& m, size_t bits);

}  // namespace warpfuzz::oracles
