#include "warpfuzz/big_integers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "cases/generators/given_values.hpp"
#include "cases/recorder.hpp"
#include "formats/literals.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

enum class Pattern : uint8_t { Small, AllOnes, PowerOfTwo, Uniform, Runs, Edges32, Edges64 };
constexpr std::array<std::string_view, 7> kPatterns = {
    "small", "all ones", "power of two", "uniform", "long runs", "32-bit edge limbs", "64-bit edge limbs"};

enum class Relation : uint8_t {
  Independent,
  Equal,
  Successor,
  Predecessor,
  Complement,
  Negation,
  SameHighPart,
  BorrowChain,
  CarryChain
};
constexpr std::array<std::string_view, 9> kRelations = {"independent",    "equal",        "successor",
                                                        "predecessor",    "complement",   "negation",
                                                        "same high part", "borrow chain", "carry chain"};

size_t word_count(size_t bits) { return (bits + 31) / 32; }

void set_bit(BigInteger& number, size_t bit) { number[bit / 32] |= uint32_t{1} << bit % 32; }

BigInteger low_bits(BigInteger number, size_t bits) {
  for (size_t i = bits / 32; i < number.size(); ++i)
    number[i] &= i == bits / 32 ? (uint32_t{1} << bits % 32) - 1 : 0;
  return number;
}

BigInteger complement(BigInteger number) {
  for (uint32_t& word : number) word = ~word;
  return number;
}

/// Returns a - b, wrapped around at the width of `a`.
BigInteger subtract(BigInteger a, const BigInteger& b) {
  uint64_t borrow = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const uint64_t difference = uint64_t{a[i]} - (i < b.size() ? b[i] : 0) - borrow;
    a[i] = static_cast<uint32_t>(difference);
    borrow = difference >> 63;
  }
  return a;
}

bool is_less(const BigInteger& a, const BigInteger& b) {
  return std::lexicographical_compare(a.rbegin(), a.rend(), b.rbegin(), b.rend());
}

uint64_t edge_limb(Rng& rng, int bits) {
  const uint64_t sign = uint64_t{1} << (bits - 1);
  const std::array<uint64_t, 9> limbs = {
      0, 0, 1, sign, sign - 1, UINT64_MAX, UINT64_MAX, UINT64_MAX - 1, rng.next()};
  return limbs[rng.below(limbs.size())];
}

void fill_runs(BigInteger& number, size_t width, Rng& rng) {
  bool ones = rng.chance(0.5);
  for (size_t bit = 0; bit < width; ones = !ones) {
    const size_t end = std::min(width, bit + 1 + rng.below(uint64_t{8} << rng.below(6)));
    for (; bit < end; ++bit) {
      if (ones) set_bit(number, bit);
    }
  }
}

void fill_from_seed(BigInteger& number, Pattern pattern, size_t width, Rng rng) {
  if (pattern == Pattern::Runs) return fill_runs(number, width, rng);
  uint64_t limb = 0;
  for (size_t i = 0; i < word_count(width); ++i) {
    if (pattern == Pattern::Uniform) limb = rng.next();
    if (pattern == Pattern::Edges32) limb = edge_limb(rng, 32);
    if (pattern == Pattern::Edges64) limb = i % 2 == 0 ? edge_limb(rng, 64) : limb >> 32;
    number[i] = static_cast<uint32_t>(limb);
  }
}

/// Draws how many bits are significant. Mostly that is all of them, or a count next to a word's edge.
size_t draw_width(Case& c, size_t bits) {
  const auto max = static_cast<int64_t>(bits);
  return static_cast<size_t>(c.integer("bits", 1, max, [&](Rng& rng) {
    if (rng.chance(0.5)) return max;
    const int64_t any = rng.between(1, max);
    return rng.chance(0.5) ? any : (any + 31) / 32 * 32 + rng.between(-1, 1);
  }));
}

uint32_t draw_word(Case& c, std::string_view label) { return c.integer(label, 0U, UINT32_MAX); }

BigInteger draw_number(Case& c, size_t bits) {
  BigInteger number(word_count(bits));
  const auto pattern = static_cast<Pattern>(c.recorder().draw_named("pattern", kPatterns));
  const size_t width = pattern == Pattern::Small ? bits : draw_width(c, bits);
  if (pattern == Pattern::Small) number[0] = draw_word(c, "value");
  if (pattern == Pattern::AllOnes) number = complement(number);
  if (pattern == Pattern::PowerOfTwo) set_bit(number, width - 1);
  if (pattern >= Pattern::Uniform) fill_from_seed(number, pattern, width, Rng(c.seed("seed")));
  number = low_bits(number, width);
  for (Collection overrides(c, "override", 0, 8, 0.3); overrides.more();) {
    const size_t index = c.integer("word", size_t{0}, number.size() - 1);
    number[index] = draw_word(c, "value");
  }
  return low_bits(number, bits);
}

/// Draws a number that shares one run of words with `model`. The run reaches the top word if `to_the_top`.
BigInteger draw_spliced(Case& c, size_t bits, const BigInteger& model, bool to_the_top) {
  BigInteger number = draw_number(c, bits);
  const size_t first = c.index("first word", number.size());
  const size_t end = to_the_top ? number.size() : first + 1 + c.index("more words", number.size() - first);
  std::copy(model.data() + first, model.data() + end, number.data() + first);
  return number;
}

BigInteger draw_related(Case& c, size_t bits, const BigInteger& other) {
  switch (static_cast<Relation>(c.recorder().draw_named("relation", kRelations))) {
    case Relation::Independent: break;
    case Relation::Equal: return other;
    case Relation::Successor: return complement(subtract(complement(other), {1}));
    case Relation::Predecessor: return subtract(other, {1});
    case Relation::Complement: return complement(other);
    case Relation::Negation: return complement(subtract(other, {1}));
    case Relation::SameHighPart: return draw_spliced(c, bits, other, true);
    case Relation::BorrowChain: return draw_spliced(c, bits, other, false);
    case Relation::CarryChain: return draw_spliced(c, bits, complement(other), false);
  }
  return draw_number(c, bits);
}

BigInteger draw_near_power_of_two(Case& c, size_t bits, bool below, bool full_width) {
  const size_t width = full_width ? bits : draw_width(c, bits);
  const uint32_t distance = c.integer("distance", 0U, 1000U);
  BigInteger number(word_count(bits));
  number[0] = distance;
  number = low_bits(below ? complement(number) : number, width);
  set_bit(number, width - 1);
  return number;
}

/// What a generator promises of its numbers besides their width, such as that they are odd.
struct Rule {
  /// Makes a number keep the rule. One that already does changes at most in its count of words.
  std::function<BigInteger(BigInteger)> enforce = std::identity();
  std::string_view text;
};

BigInteger enforced_on_given(Case& c, BigInteger given, const Rule& rule) {
  BigInteger number = rule.enforce(given);
  given.resize(number.size());
  if (number != given && c.recorder().literals().is_from_file())
    reject_literal(c, fmt::format("{} is not {}", detail::to_hex(given), rule.text));
  return number;
}

template <typename Draw>
BigInteger draw_described(Case& c, std::string_view label, size_t bits, size_t min_bits, const Draw& draw,
                          const Rule& rule = {}) {
  if (bits < min_bits) throw Refusal(fmt::format("the property draws '{}' from an empty range", label));
  BigInteger number;
  if (std::optional<BigInteger> given = given_number(c, label, bits)) {
    number = enforced_on_given(c, std::move(*given), rule);
  } else {
    const Span span(c, label, Span::Voice::Quiet);
    number = low_bits(draw(), bits);
  }
  c.digest(number.data(), number.size() * sizeof(uint32_t));
  if (!c.describing()) return number;
  c.note(label, " = ", detail::to_hex(number));
  record_number(c, label, number);
  return number;
}

}  // namespace

BigInteger draw_big_integer(Case& c, std::string_view label, size_t bits) {
  return draw_described(c, label, bits, 1, [&] { return draw_number(c, bits); });
}

BigInteger draw_related_big_integer(Case& c, std::string_view label, size_t bits, const BigInteger& other) {
  BigInteger model = other;
  model.resize(word_count(bits));
  return draw_described(c, label, bits, 1, [&] { return draw_related(c, bits, model); });
}

BigInteger draw_modulus(Case& c, std::string_view label, size_t bits, const ModulusOptions& options) {
  const auto make_modulus = [&](BigInteger number) {
    if (options.full_width) set_bit(number, bits - 1);
    if (options.odd || bit_length_of(number) == 0) set_bit(number, 0);
    if (options.odd && bit_length_of(number) == 1) set_bit(number, 1);
    return number;
  };
  const auto draw = [&] {
    const bool near_power = c.boolean("near a power of two", 0.3);
    return make_modulus(near_power ? draw_near_power_of_two(c, bits, c.boolean("below"), options.full_width)
                                   : draw_number(c, bits));
  };
  const std::string_view rule = options.full_width
                                    ? "a modulus that fills its width and that the property allows"
                                : options.odd ? "odd and at least 3"
                                              : "at least 1";
  return draw_described(c, label, bits, 2, draw, {make_modulus, rule});
}

BigInteger draw_residue(Case& c, std::string_view label, const BigInteger& modulus) {
  const size_t bits = bit_length_of(modulus);
  const auto reduce = [&](BigInteger number) {
    number.resize(modulus.size());
    return is_less(number, modulus) ? number : subtract(number, modulus);
  };
  const auto draw = [&] {
    const bool from_the_top = c.boolean("counted from the top", 0.3);
    const BigInteger number = reduce(draw_number(c, bits));
    return from_the_top ? subtract(subtract(modulus, {1}), number) : number;
  };
  return draw_described(c, label, bits, 1, draw, {reduce, "below its modulus"});
}

std::string detail::to_hex(const BigInteger& number) {
  size_t words = word_count(bit_length_of(number));
  std::string text = fmt::format("0x{:x}", words == 0 ? 0 : number[--words]);
  while (words > 0) text += fmt::format("_{:08x}", number[--words]);
  return text;
}

}  // namespace warpfuzz
