#include "cases/choice.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "cases/floats.hpp"
#include "cases/literals/held_literal.hpp"
#include "formats/literals.hpp"

namespace warpfuzz {
namespace {

using Unsigned = __uint128_t;

Unsigned zigzag(Wide value) {
  return value > 0 ? 2 * static_cast<Unsigned>(value) - 1 : 2 * static_cast<Unsigned>(-value);
}

Wide unzigzag(Unsigned code) {
  return code % 2 == 1 ? static_cast<Wide>(code / 2) + 1 : -static_cast<Wide>(code / 2);
}

Unsigned complexity(const Choice& choice) {
  switch (choice.type) {
    case ChoiceType::Real: return float_complexity(choice.real());
    case ChoiceType::Bytes: return choice.text.size();
    case ChoiceType::Literal: return choice.literal->complexity;
    case ChoiceType::Seed: return 0;
    default: return zigzag(choice.value);
  }
}

Wide seed_complexity(const Choice& choice) {
  return choice.type == ChoiceType::Seed ? std::min(choice.value, kSmallSeeds) : 0;
}

void put_number(Unsigned number, std::string& bytes) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

void put_text(const std::string& text, std::string& bytes) {
  put_number(text.size(), bytes);
  bytes += text;
}

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : bytes_(bytes) {}

  /// Reads the next choice, and returns false if the bytes hold no more.
  bool read(Choice& choice) {
    const Unsigned type = number();
    choice.type = static_cast<ChoiceType>(type);
    choice.depth = static_cast<uint32_t>(number());
    choice.label = text();
    choice.value = unzigzag(number());
    choice.min = unzigzag(number());
    choice.max = unzigzag(number());
    choice.text = text();
    return !failed_ && type <= static_cast<Unsigned>(ChoiceType::Input);
  }

 private:
  Unsigned number() {
    if (bytes_.empty() || static_cast<uint8_t>(bytes_.front()) >= 0x80) return long_number();
    const auto byte = static_cast<uint8_t>(bytes_.front());
    bytes_.remove_prefix(1);
    return byte;
  }

  Unsigned long_number() {
    Unsigned result = 0;
    for (int shift = 0; shift < 70 && !bytes_.empty(); shift += 7) {
      const auto byte = static_cast<uint8_t>(bytes_.front());
      bytes_.remove_prefix(1);
      result |= static_cast<Unsigned>(byte & 0x7f) << shift;
      if (byte < 0x80) return result;
    }
    failed_ = true;
    return 0;
  }

  std::string_view text() {
    const Unsigned size = number();
    failed_ = failed_ || size > bytes_.size();
    if (failed_) return "";
    const std::string_view result = bytes_.substr(0, static_cast<size_t>(size));
    bytes_.remove_prefix(result.size());
    return result;
  }

  std::string_view bytes_;
  bool failed_ = false;
};

void restore_literal(Choice& choice, const Choices& known) {
  std::optional<Literal> data = decode_literal(std::exchange(choice.text, {}));
  if (data) return set_literal(choice, std::move(*data));
  const auto same = std::ranges::find_if(
      known, [&](const Choice& other) { return other.has_literal() && other.value == choice.value; });
  if (same == known.end()) choice.type = ChoiceType::Hole;
  if (same != known.end()) choice.literal = same->literal;
}

}  // namespace

double Choice::real() const { return std::bit_cast<double>(static_cast<uint64_t>(value)); }

void Choice::set_real(double number) { value = std::bit_cast<uint64_t>(number); }

Wide simplest_in(Wide min, Wide max) { return std::clamp<Wide>(0, min, max); }

size_t subtree_end(const Choices& choices, size_t position) {
  size_t end = position + 1;
  while (end < choices.size() && choices[end].depth > choices[position].depth) ++end;
  return end;
}

std::vector<size_t> sibling_bounds(const Choices& choices, size_t position) {
  std::vector<size_t> bounds = {position};
  while (bounds.back() < choices.size() && choices[bounds.back()].depth == choices[position].depth) {
    bounds.push_back(subtree_end(choices, bounds.back()));
  }
  return bounds;
}

Choices with_subtree(const Choices& choices, size_t begin, size_t end, const Choices& donor,
                     size_t position) {
  Choices result(choices.data(), choices.data() + begin);
  for (size_t i = position, donor_end = subtree_end(donor, position); i < donor_end; ++i) {
    result.push_back(donor[i]);
    result.back().depth = donor[i].depth - donor[position].depth + choices[begin].depth;
  }
  result.insert(result.end(), choices.data() + end, choices.data() + choices.size());
  return result;
}

bool is_simpler(const Choices& a, const Choices& b) {
  if (a.size() != b.size()) return a.size() < b.size();
  for (size_t i = 0; i < a.size(); ++i) {
    if (complexity(a[i]) != complexity(b[i])) return complexity(a[i]) < complexity(b[i]);
    if (a[i].type == ChoiceType::Bytes && a[i].text != b[i].text) return a[i].text < b[i].text;
  }
  return std::ranges::lexicographical_compare(a, b, {}, seed_complexity, seed_complexity);
}

void encode_choice(const Choice& choice, std::string& bytes, bool in_full) {
  put_number(static_cast<Unsigned>(choice.type), bytes);
  put_number(choice.depth, bytes);
  put_text(choice.label, bytes);
  for (const Wide number : {choice.value, choice.min, choice.max}) put_number(zigzag(number), bytes);
  if (!choice.has_literal()) return put_text(choice.text, bytes);
  put_text(in_full || !choice.literal->is_large() ? encode_literal(literal_of(choice)) : "", bytes);
}

Choices decode_choices(std::string_view bytes, const Choices& known) {
  constexpr size_t kUsualChoiceBytes = 12;
  constexpr size_t kMostReserved = 1024;
  Choices choices;
  choices.reserve(std::min(bytes.size() / kUsualChoiceBytes + 1, kMostReserved));
  Decoder decoder(bytes);
  for (uint32_t deepest = 0; decoder.read(choices.emplace_back()) && choices.back().depth <= deepest;) {
    Choice& choice = choices.back();
    deepest = choice.depth + (choice.type == ChoiceType::Span ? 1 : 0);
    if (choice.has_literal()) restore_literal(choice, known);
  }
  choices.pop_back();
  return choices;
}

}  // namespace warpfuzz
