#include "instructions/operands.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <stdexcept>
#include <string>

namespace warpfuzz::testing {
namespace {

constexpr size_t kEdges = 25;
using Edges = std::array<uint64_t, kEdges>;

/// Its output is fixed by the standard, unlike that of the distributions.
using Random = std::mt19937_64;

uint64_t ones(uint32_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

/// Uniform bits, or one run of ones or of zeros, which gives ties and long carries.
uint64_t random_bits(Random& random, uint32_t bits) {
  const uint64_t low = ones(random() % (bits + 1));
  const uint64_t run = low ^ ones(random() % (bits + 1));
  const uint64_t uniform = random();
  const std::array choices = {uniform, uniform, uniform & low, uniform & ~low, run, ~run};
  return choices.at(random() % choices.size()) & ones(bits);
}

Edges integer_edges(uint32_t bits) {
  const uint64_t top = uint64_t{1} << (bits - 1);
  const uint64_t all = ones(bits);
  const uint64_t half = ones(bits / 2);
  return {0,        all,       1,         top,       top - 1, top + 1,         all - 1, 2,       3,
          0x7f,     0x80,      0xff,      0x100,     half,    half + 1,        ~half,   all / 3, ~(all / 3),
          0x800000, 0x1000001, all - 127, all - 128, 65520,   all / 255 * 128, 7};
}

class FloatSource {
 public:
  explicit FloatSource(const OperandKind& kind)
      : fraction_(kind.fraction_bits),
        top_exponent_(static_cast<int>(ones(kind.exponent_bits))),
        sign_(uint64_t{1} << (kind.exponent_bits + kind.fraction_bits)) {}

  Edges edges() const {
    const uint64_t infinity = static_cast<uint64_t>(top_exponent_) << fraction_;
    const uint64_t half = uint64_t{1} << (fraction_ - 1);
    const uint64_t all = ones(fraction_);
    // clang-format off
    return {0, sign_, infinity | half, number(0, 0), 1, sign_ | infinity, infinity - 1, sign_ | number(0, half),
            infinity | 1, sign_ | all, infinity, all + 1, number(-1, 0), number(1, half / 2), sign_ | number(0, 0),
            number(0, 1), number(-1, all), sign_ | infinity | half | 2, sign_ | (infinity - 1), number(31, 0),
            sign_ | number(31, 1), number(32, 0), number(63, 0), number(64, 0), number(15, all)};
    // clang-format on
  }

  uint64_t draw(Random& random, OperandKind::Style style) const {
    const uint64_t sign = random() % 2 * sign_;
    const auto between = [&](int low, int high) {
      return low + static_cast<int>(random() % (high - low + 1));
    };
    if (style == OperandKind::Whole) {
      const std::array magnitudes = {uint64_t{0}, number(0, 0), number(1, 0),
                                     number(1, uint64_t{1} << (fraction_ - 1)), number(2, 0)};
      return sign | magnitudes.at(random() % magnitudes.size());
    }
    const uint64_t fraction = random_bits(random, fraction_);
    if (style == OperandKind::Tame) return sign | number(between(-4, 1), fraction);
    // Around one, and around the limits of its own and of every narrower type.
    const int bias = top_exponent_ / 2;
    const std::array exponents = {between(-2, 2),       between(-26, 17),        between(-10, 10),
                                  between(0, 65),       between(-151, -124),     between(125, 128),
                                  between(-bias, bias), between(-bias, 2 - bias)};
    return sign | number(exponents.at(random() % exponents.size()), fraction);
  }

 private:
  uint64_t number(int exponent, uint64_t fraction) const {
    return static_cast<uint64_t>(std::clamp(exponent + top_exponent_ / 2, 0, top_exponent_ - 1))
               << fraction_ |
           fraction;
  }

  uint32_t fraction_;
  int top_exponent_;
  uint64_t sign_;
};

/// An edge, if `edge` is the number of one, else a random value.
uint64_t draw_element(const OperandKind& kind, Random& random, size_t edge) {
  constexpr Edges kCounts = {0,  1,  31, 32, 33, 63, 64,  65,  15,  16,  17,         7,         8,
                             24, 30, 2,  4,  48, 62, 255, 256, 257, 288, 0x80000000, 0xffffffff};
  if (kind.style == OperandKind::Below) return random() % kind.limit;
  if (kind.style == OperandKind::Count) return edge < kEdges ? kCounts.at(edge) : random() % 71;
  if (kind.is_float()) {
    const bool has_edges = kind.style != OperandKind::Tame && kind.style != OperandKind::Whole;
    const uint64_t bits = has_edges && edge < kEdges ? FloatSource(kind).edges().at(edge)
                                                     : FloatSource(kind).draw(random, kind.style);
    return kind.style == OperandKind::Number && std::isnan(kind.value(bits, 0)) ? 0 : bits;
  }
  const uint32_t bits = kind.element_bits();
  const uint64_t value =
      edge < kEdges ? integer_edges(bits).at(edge) & ones(bits) : random_bits(random, bits);
  return kind.style == OperandKind::Nonzero && value == 0 ? 1 : value;
}

struct TypeFacts {
  std::string_view name;
  uint32_t bits;
  uint32_t exponent_bits = 0;
  uint32_t fraction_bits = 0;
};

TypeFacts facts_of(std::string_view name) {
  constexpr auto kFloats = std::to_array<TypeFacts>({{"f16", 16, 5, 10},
                                                     {"bf16", 16, 8, 7},
                                                     {"tf32", 32, 8, 23},
                                                     {"f32", 32, 8, 23},
                                                     {"f64", 64, 11, 52},
                                                     {"e4m3", 8, 4, 3},
                                                     {"e5m2", 8, 5, 2},
                                                     {"pred", 1}});
  const auto found = std::ranges::find(kFloats, name, &TypeFacts::name);
  if (found != kFloats.end()) return *found;
  if (name.find_first_of("bsu") != 0)
    throw std::invalid_argument("no operand is of the kind " + std::string(name));
  // There are no 8-bit registers.
  return {name, static_cast<uint32_t>(std::max(std::stoi(std::string(name.substr(1))), 16))};
}

}  // namespace

OperandKind::OperandKind(std::string_view name) {
  if (name == "count" || name.starts_with("below")) {
    style = name == "count" ? Count : Below;
    limit = style == Count ? 0 : std::stoi(std::string(name.substr(5)));
    return;
  }
  for (const auto& [prefix, named] : {std::pair<std::string_view, Style>{"nonzero_", Nonzero},
                                      {"number_", Number},
                                      {"tame_", Tame},
                                      {"whole_", Whole}}) {
    if (!name.starts_with(prefix)) continue;
    style = named;
    name.remove_prefix(prefix.size());
  }
  if (name.ends_with("x2") || name.ends_with("x4")) {
    elements = name.back() - '0';
    name.remove_suffix(2);
  }
  const TypeFacts facts = facts_of(name);
  bits = facts.bits * elements;
  exponent_bits = facts.exponent_bits;
  fraction_bits = facts.fraction_bits;
}

double OperandKind::value(uint64_t operand, uint32_t element) const {
  operand >>= element * element_bits();
  const uint64_t fraction = operand & ones(fraction_bits);
  const auto exponent = static_cast<int>(operand >> fraction_bits & ones(exponent_bits));
  const auto top_exponent = static_cast<int>(ones(exponent_bits));
  const double sign = (operand >> (element_bits() - 1) & 1) != 0 ? -1 : 1;
  if (exponent == top_exponent) return fraction == 0 ? sign * INFINITY : NAN;
  const uint64_t significand = fraction | (exponent != 0 ? uint64_t{1} << fraction_bits : 0);
  return sign *
         std::ldexp(significand, std::max(exponent, 1) - top_exponent / 2 - static_cast<int>(fraction_bits));
}

std::vector<uint64_t> operand_values(const OperandKind& kind, size_t position, bool alone, size_t cases) {
  Random random(position + 1);
  std::vector<uint64_t> values(cases);
  for (size_t index = 0; index < cases; ++index) {
    for (uint32_t element = 0; element < kind.elements; ++element) {
      size_t edge = random() % kEdges;
      if (element == 0 && position < 2)
        edge = (position == 0 ? index : index / kEdges + 7 * index + 1) % kEdges;
      if (index >= (alone ? kEdges : std::min(kEdges * kEdges, cases * 5 / 8 + 1))) edge = kEdges;
      values[index] |= draw_element(kind, random, edge) << (element * kind.element_bits());
    }
  }
  return values;
}

}  // namespace warpfuzz::testing
