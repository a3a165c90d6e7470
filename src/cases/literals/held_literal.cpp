#include "cases/literals/held_literal.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "cases/digest.hpp"
#include "formats/literals.hpp"

namespace warpfuzz {
namespace {

constexpr std::array<std::string_view, 3> kMeasureWords = {"rows of ", "columns of ", "size of "};

/// Ranks a value much as `float_complexity` does, but below 2^20, so that a matrix's ranks can be summed.
uint64_t weight_of(double value) {
  constexpr double kSmall = 4096;
  const uint64_t sign = std::signbit(value) ? 1 : 0;
  if (!std::isfinite(value)) return (std::isnan(value) ? 63 : 62) << 14 | sign;
  if (std::abs(value) < kSmall && value == std::trunc(value))
    return 2 * static_cast<uint64_t>(std::abs(value)) + sign;
  const auto bits = std::bit_cast<uint64_t>(value);
  const auto digits = static_cast<uint64_t>(53 - std::countr_zero(bits | uint64_t{1} << 52));
  return digits << 14 | static_cast<uint64_t>(std::abs(std::ilogb(value))) << 1 | sign;
}

__uint128_t rank(uint64_t count, uint64_t extent, uint64_t weight) {
  return __uint128_t{count} << 96 | __uint128_t{extent} << 60 | weight;
}

__uint128_t complexity_of(const Literal& data) {
  uint64_t bit_length = 0;
  uint64_t ones = 0;
  for (const std::vector<uint32_t>& number : data.numbers) {
    bit_length += bit_length_of(number);
    for (const uint32_t word : number) ones += std::popcount(word);
  }
  if (data.kind == Literal::Kind::Numbers) return rank(0, bit_length, ones);
  uint64_t weight = 0;
  for (const long double value : data.values) weight += weight_of(static_cast<double>(value));
  return rank(data.values.size(), static_cast<uint64_t>(data.rows + data.cols), weight);
}

}  // namespace

void set_literal(Choice& choice, Literal data) {
  if (data.element == Literal::Element::Float) data.element = Literal::Element::Double;
  for (long double& value : data.values) {
    if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
    if (value == 0 && data.element == Literal::Element::Integer) value = 0;
  }
  const std::string bytes = encode_literal(data);
  const __uint128_t complexity = complexity_of(data);
  choice.literal = std::make_shared<const HeldLiteral>(
      HeldLiteral{std::move(data), hash_bytes(0, bytes.data(), bytes.size()), bytes.size(), complexity});
  choice.value = choice.literal->hash;
}

bool holds_literals(const Choices& choices) { return std::ranges::any_of(choices, &Choice::has_literal); }

bool holds_large_literals(const Choices& choices) {
  return std::ranges::any_of(
      choices, [](const Choice& choice) { return choice.has_literal() && choice.literal->is_large(); });
}

int64_t measure_of(const Literal& matrix, Measure measure) {
  if (measure == Measure::Size) return matrix.rows * matrix.cols;
  return measure == Measure::Rows ? matrix.rows : matrix.cols;
}

std::string extent_text(Measure measure, std::string_view literal_label) {
  return std::string(kMeasureWords.at(static_cast<size_t>(measure))).append(literal_label);
}

bool is_extent_text(std::string_view text) {
  return std::ranges::any_of(kMeasureWords, [&](std::string_view words) { return text.starts_with(words); });
}

std::optional<int64_t> resolve_extent(std::string_view text, const Choices& choices) {
  for (size_t measure = 0; measure < kMeasureWords.size(); ++measure) {
    if (!text.starts_with(kMeasureWords[measure])) continue;
    for (const Choice& choice : choices) {
      if (choice.has_literal() && choice.label == text.substr(kMeasureWords[measure].size()))
        return measure_of(literal_of(choice), static_cast<Measure>(measure));
    }
  }
  return std::nullopt;
}

}  // namespace warpfuzz
