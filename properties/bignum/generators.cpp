#include "properties/bignum/generators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include "warpfuzz/compare.hpp"

namespace properties {
namespace {

using oracles::bignum::from_words;
using warpfuzz::BigInteger;
using warpfuzz::Case;
using warpfuzz::Literal;
using warpfuzz::Span;

/// A batch fills at most this many threads, which is a few blocks.
constexpr size_t kMaxThreads = 448;
constexpr size_t kMaxDrawnElements = 40;
constexpr size_t kMaxGivenElements = 512;
/// The numbers of an element, results included, that a kernel takes at most.
constexpr size_t kMaxNumbersPerElement = 4;
/// In a large case, so that the host's share, and an exponentiation's kernel, take seconds.
constexpr size_t kMaxLargeWords = size_t{1} << 29;
constexpr size_t kMaxLargePowers = size_t{1} << 17;
constexpr size_t kShortExponentBits = 12;
constexpr size_t kShortPrimeBits = 40;

BigInteger words_of(const Integer& value, size_t bits) {
  BigInteger words;
  oracles::bignum::append_words(value, bits / 32, words);
  return words;
}

std::string hex(const Integer& value) { return "0x" + value.get_str(16); }

int draw_lanes(Case& c, Widths widths) {
  const Span quiet(c, "lanes", Span::Voice::Quiet);
  const auto doublings = [&](warpfuzz::Rng& rng) {
    if (widths == Widths::Any) return rng.between(0, 5);
    return std::min({rng.between(0, 5), rng.between(1, 5), rng.between(2, 5)});
  };
  return 1 << c.integer("log2", 0, 5, doublings);
}

size_t draw_large_count(Case& c, Widths widths, size_t words_each) {
  const size_t words =
      std::min<size_t>(c.large_bytes() / sizeof(bignum::Word) / kMaxNumbersPerElement, kMaxLargeWords);
  const auto most =
      static_cast<int64_t>(std::min(words / words_each, widths == Widths::Any ? SIZE_MAX : kMaxLargePowers));
  return c.integer("count, repeating the numbers", 0, most,
                   [&](warpfuzz::Rng& rng) { return rng.between(most / 8, most); });
}

/// A choice that the description leaves out, since what it leads to is shown.
bool draw_quietly(Case& c, std::string_view label, double probability) {
  const Span quiet(c, label, Span::Voice::Quiet);
  return c.boolean(label, probability);
}

/// The same for a choice of a wider range, which a user's numbers always get.
bool draw_widening(Case& c, std::string_view label, double probability) {
  return warpfuzz::has_literals(c) || draw_quietly(c, label, probability);
}

/// For an operand that is not as a built-in generator made it.
void record(Case& c, std::string_view label, const Integer& value, size_t bits) {
  if (!c.describing()) return;
  warpfuzz::record_input(c, label,
                         {.kind = Literal::Kind::Numbers,
                          .element = Literal::Element::Integer,
                          .numbers = {words_of(value, bits)}});
}

Integer take_prime(Case& c, std::string_view label, size_t bits, const Integer& taken) {
  Integer prime = from_words(warpfuzz::draw_big_integer(c, label, bits));
  if (prime < 3 || oracles::bignum::next_odd_prime(prime - 1, bits) != prime || prime == taken)
    warpfuzz::reject_literal(c, "p and q must be different odd primes");
  return prime;
}

BigInteger draw_any_modulus(Case& c, size_t bits) {
  if (draw_widening(c, "any number as modulus", 0.05)) return warpfuzz::draw_big_integer(c, "m", bits);
  return warpfuzz::draw_modulus(c, "m", bits);
}

/// An odd prime below 2^bits other than `taken`.
Integer draw_prime(Case& c, std::string_view label, size_t bits, const Integer& taken) {
  if (warpfuzz::has_literals(c)) return take_prime(c, label, bits, taken);
  Integer prime;
  {
    const Span quiet(c, label, Span::Voice::Quiet);
    const size_t length = c.boolean("long") ? bits : std::min(bits, kShortPrimeBits);
    prime = oracles::bignum::next_odd_prime(from_words(warpfuzz::draw_big_integer(c, "start", length)), bits);
  }
  if (prime == taken) prime = oracles::bignum::next_odd_prime(prime, bits);
  c.note(label, " = ", hex(prime));
  record(c, label, prime, 4 * bits);
  return prime;
}

/// Below n and coprime to it.
Integer draw_unit(Case& c, std::string_view label, const Integer& n, size_t bits) {
  Integer unit;
  if (warpfuzz::has_literals(c)) {
    unit = from_words(warpfuzz::draw_residue(c, label, words_of(n, bits)));
    if (gcd(unit, n) != 1) warpfuzz::reject_literal(c, "it must have no factor in common with p q");
    return unit;
  }
  {
    const Span quiet(c, label, Span::Voice::Quiet);
    unit = from_words(warpfuzz::draw_residue(c, "start", words_of(n, bits)));
  }
  while (gcd(unit, n) != 1) ++unit;
  c.note(label, " = ", hex(unit));
  record(c, label, unit, bits);
  return unit;
}

}  // namespace

Operands draw_one(Case& c, size_t bits) {
  return {.bits = bits, .a = from_words(warpfuzz::draw_big_integer(c, "a", bits))};
}

Operands draw_pair(Case& c, size_t bits) {
  const BigInteger a = warpfuzz::draw_big_integer(c, "a", bits);
  return {
      .bits = bits, .a = from_words(a), .b = from_words(warpfuzz::draw_related_big_integer(c, "b", bits, a))};
}

Operands draw_shift(Case& c, size_t bits) {
  Operands x = draw_one(c, bits);
  if (warpfuzz::has_literals(c)) {
    x.b = from_words(warpfuzz::draw_big_integer(c, "distance", 32));
    return x;
  }
  const uint32_t furthest = draw_quietly(c, "far", 0.1) ? UINT32_MAX : bits + 1;
  x.b = c.integer("distance", 0U, furthest);
  record(c, "distance", x.b, 32);
  return x;
}

Operands draw_modular(Case& c, size_t bits) {
  const BigInteger m = draw_any_modulus(c, bits);
  return {.bits = bits,
          .a = from_words(warpfuzz::draw_related_big_integer(c, "a", bits, m)),
          .b = from_words(warpfuzz::draw_related_big_integer(c, "b", bits, m)),
          .m = from_words(m)};
}

Operands draw_reduced(Case& c, size_t bits) {
  const BigInteger m = draw_any_modulus(c, bits);
  return {.bits = bits,
          .a = from_words(m) == 0 ? Integer(0) : from_words(warpfuzz::draw_residue(c, "a", m)),
          .b = from_words(warpfuzz::draw_related_big_integer(c, "b", bits, m)),
          .m = from_words(m)};
}

Operands draw_power(Case& c, size_t bits) {
  const BigInteger m = draw_any_modulus(c, bits);
  const BigInteger base = warpfuzz::draw_related_big_integer(c, "base", bits, m);
  const size_t length = draw_widening(c, "long exponent", 0.3) ? bits : kShortExponentBits;
  const BigInteger exponent = warpfuzz::draw_big_integer(c, "exponent", length);
  return {.bits = bits, .a = from_words(base), .b = from_words(exponent), .m = from_words(m)};
}

Operands draw_paillier(Case& c, size_t bits) {
  Operands x{.bits = bits};
  x.p = draw_prime(c, "p", bits / 4, 0);
  x.q = draw_prime(c, "q", bits / 4, x.p);
  x.n = x.p * x.q;
  x.message = from_words(warpfuzz::draw_residue(c, "message", words_of(x.n, bits)));
  x.nonce = draw_unit(c, "nonce", x.n, bits);
  x.ciphertext = oracles::bignum::paillier_encrypt(x.n, x.message, x.nonce);
  return x;
}

Inputs::Inputs(Case& c, Widths widths, DrawOperands draw) : case_(c) {
  bignum::Layout& layout = batch_.layout;
  layout.digit_bits = c.pick("digit bits", {32, 64});
  layout.lanes = draw_lanes(c, widths);
  c.note("lanes = ", layout.lanes, ", so numbers have ", layout.bits(), " bits");

  const size_t most = kMaxThreads / layout.lanes;
  const bool is_given = warpfuzz::has_literals(c);
  const bool large = c.large_bytes() != 0;
  const bool repeated =
      large || (!is_given && draw_quietly(c, "repeated", widths == Widths::Any ? 0.15 : 0.03));
  if (repeated) {
    batch_.count = large ? draw_large_count(c, widths, words())
                         : warpfuzz::draw_dimension(c, "count, repeating the numbers", size_t{0}, most);
  }
  const size_t most_elements = is_given ? kMaxGivenElements : std::min(most, kMaxDrawnElements);
  for (warpfuzz::Collection numbers(c, "number", 1, most_elements, 2); numbers.more();) {
    elements_.push_back(draw(c, layout.bits()));
  }
  if (!repeated) batch_.count = elements_.size();
}

Numbers Inputs::upload(const char* name, Integer Operands::* field, size_t words_each) const {
  std::vector<bignum::Word> packed;
  for (const Operands& element : elements_) oracles::bignum::append_words(element.*field, words_each, packed);
  const size_t period = packed.size();
  packed.resize(batch_.count * words_each);
  for (size_t i = period; i < packed.size(); ++i) packed[i] = packed[i - period];
  return {case_, name, packed};
}

void Inputs::expect(const std::string& label, const Numbers& results,
                    const std::function<Integer(const Operands&)>& oracle, warpfuzz::Place place) const {
  const std::vector<bignum::Word> packed = results.download(place).values();
  std::vector<Integer> expected(elements_.size());
  std::transform(elements_.begin(), elements_.end(), expected.begin(), oracle);
  for (size_t i = 0; i < batch_.count; ++i) {
    const size_t words_each = packed.size() / batch_.count;
    const auto result = [&](size_t index) {
      return std::span(packed).subspan(index * words_each, words_each);
    };
    if (i >= expected.size() && std::ranges::equal(result(i), result(i - expected.size()))) continue;
    const Integer actual = from_words(result(i));
    if (actual == expected[i % expected.size()]) continue;
    warpfuzz::note_wrong_element(case_, result(i).data(), result(i).size_bytes());
    case_.fail(label, fmt::format("{}: number {} of {} differs from GMP's", label, i, batch_.count),
               hex(expected[i % expected.size()]), hex(actual), place);
    return;
  }
}

}  // namespace properties
