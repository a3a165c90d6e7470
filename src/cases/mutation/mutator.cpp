#include "cases/mutation/mutator.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "cases/literals/held_literal.hpp"
#include "cases/mutation/literal_mutations.hpp"
#include "cases/sampling.hpp"

namespace warpfuzz {
namespace {

/// Lists the positions of the choices for which `fits` is true.
template <typename Fits>
std::vector<size_t> positions_where(const Choices& choices, const Fits& fits) {
  std::vector<size_t> positions;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (fits(choices[i])) positions.push_back(i);
  }
  return positions;
}

std::string bytes_of(uint64_t word, size_t size) { return {reinterpret_cast<const char*>(&word), size}; }

/// Spells a number as a file might hold it: as text, or in a few bytes of either order.
std::string spelling_of(uint64_t word, size_t size, uint64_t form) {
  if (form == 0) return std::to_string(size == 4 ? static_cast<int32_t>(word) : static_cast<int64_t>(word));
  std::string bytes = bytes_of(word, form < 3 ? size : size >> (form - 2));
  if (form == 1) std::ranges::reverse(bytes);
  return bytes;
}

/// Reads `bits` as an unsigned or else a signed number of `size` bytes, whichever is within the choice's
/// bounds.
std::optional<Wide> in_range(const Choice& choice, uint64_t bits, size_t size) {
  const Wide modulus = Wide{1} << 8 * size;
  for (const Wide value : {bits % modulus, bits % modulus - modulus}) {
    if (value >= choice.min && value <= choice.max) return value;
  }
  return std::nullopt;
}

}  // namespace

Script Mutator::finish(Choices choices) {
  if (holds_literals(choices) && (holds_large_literals(choices) || rng_.chance(0.3)))
    crop_literals(choices, rng_);
  return {rng_.next() | 1, std::move(choices)};
}

/// Picks the position to edit. It favours the first few, since sizes and modes are drawn early and would
/// otherwise be drowned by the many choices of a long collection.
size_t Mutator::pick(const Choices& choices) {
  return rng_.below(rng_.chance(0.3) ? std::min<size_t>(choices.size(), 8) : choices.size());
}

Script Mutator::mutate(const Choices& parent, std::span<const Comparison> comparisons) {
  if (parent.empty() || rng_.chance(0.15)) return finish({});
  Choices choices = parent;
  if (!comparisons.empty() && rng_.chance(0.25)) {
    for (int attempt = 0; attempt < 8; ++attempt) {
      if (satisfy(choices, comparisons[rng_.below(comparisons.size())])) return finish(std::move(choices));
    }
  }
  do edit(choices);
  while (!choices.empty() && rng_.chance(0.35));
  return finish(std::move(choices));
}

Script Mutator::mutate_frugally(const Choices& parent, std::span<const Comparison> comparisons) {
  Script child = mutate(parent, comparisons);
  // An edit that removes choices leaves them to be drawn afresh, at any size.
  while (child.choices.size() < parent.size() && !holds_literals(parent)) child = mutate(parent, {});
  for (size_t i = 0; child.choices.size() == parent.size() && i < parent.size(); ++i) {
    Choice& choice = child.choices[i];
    const Wide most = std::max(2 * parent[i].value + 40, parent[i].min);
    if (parent[i].type != ChoiceType::Integer || (choice.type != ChoiceType::Hole && choice.value <= most))
      continue;
    choice.type = ChoiceType::Integer;
    choice.value = sample_integer(rng_, parent[i].min, std::min(most, parent[i].max));
  }
  return child;
}

Script Mutator::cross(const Choices& parent, const Choices& donor) {
  for (int attempt = 0; attempt < 8 && !parent.empty(); ++attempt) {
    const size_t position = pick(parent);
    const std::vector<size_t> alike = positions_where(donor, [&](const Choice& choice) {
      return choice.type == parent[position].type && choice.label == parent[position].label;
    });
    if (alike.empty()) continue;
    return finish(with_subtree(parent, position, subtree_end(parent, position), donor,
                               alike[rng_.below(alike.size())]));
  }
  return mutate(parent, {});
}

void Mutator::edit(Choices& choices) {
  const size_t position = pick(choices);
  Choice& choice = choices[position];
  if (choice.type == ChoiceType::Span) return edit_span(choices, position);
  if (choice.type == ChoiceType::Literal) return vary_literal(choices, position, rng_);
  if (choice.type == ChoiceType::Extent) return;
  if (choice.type == ChoiceType::Boolean) {
    choice.value = 1 - choice.value;
  } else if (choice.type == ChoiceType::Seed || choice.type == ChoiceType::Alternative ||
             rng_.chance(choice.type == ChoiceType::Bytes ? 0.1 : 0.5)) {
    // A hole is drawn afresh, by the generator that knows best which values are interesting.
    choice.type = ChoiceType::Hole;
  } else if (choice.type == ChoiceType::Integer) {
    edit_integer(choice, choices[pick(choices)]);
  } else if (choice.type == ChoiceType::Real) {
    edit_real(choice);
  } else if (choice.type == ChoiceType::Bytes) {
    edit_bytes(choice);
  }
}

void Mutator::edit_span(Choices& choices, size_t position) {
  const size_t end = subtree_end(choices, position);
  const uint64_t kind = rng_.below(5);
  if (kind == 0) {
    choices = with_subtree(choices, position, position, choices, position);
  } else if (kind == 1) {
    // Two operands from one generator are often worth making equal.
    const std::vector<size_t> spans = positions_where(choices, [&](const Choice& choice) {
      return choice.type == ChoiceType::Span && choice.depth == choices[position].depth;
    });
    const std::string label = choices[position].label;
    choices = with_subtree(choices, position, end, choices, spans[rng_.below(spans.size())]);
    choices[position].label = label;
  } else {
    // An emptied span is drawn afresh; a removed one lets the next element move up.
    const size_t begin = kind == 2 ? position : position + 1;
    choices.erase(choices.begin() + static_cast<ptrdiff_t>(begin),
                  choices.begin() + static_cast<ptrdiff_t>(end));
  }
}

void Mutator::edit_integer(Choice& choice, const Choice& other) {
  const auto bits = static_cast<uint64_t>(choice.value);
  const auto range_bits = std::bit_width(static_cast<uint64_t>(choice.max - choice.min) | 1);
  const size_t size = range_bits > 32 ? 8 : 4;
  switch (rng_.below(7)) {
    case 0: choice.value += rng_.chance(0.5) ? 1 : -1; break;
    case 1: choice.value += rng_.between(-16, 16); break;
    case 2: choice.value = rng_.chance(0.5) ? choice.value * 2 : choice.value / 2; break;
    case 3: choice.value ^= Wide{1} << rng_.below(range_bits); break;
    case 4: choice.value = rng_.chance(0.5) ? choice.min : choice.max; break;
    case 5: choice.value = other.is_whole() ? other.value : 0; break;
    default: choice.value = in_range(choice, mutate_word(bits, size), size).value_or(choice.value + 1);
  }
  choice.value = std::clamp<Wide>(choice.value, INT64_MIN, UINT64_MAX);
}

/// A file's few bytes of header decide more than all the rest.
void Mutator::edit_bytes(Choice& choice) {
  const size_t head =
      rng_.chance(0.5) ? std::min(choice.text.size(), size_t{8} << rng_.below(5)) : choice.text.size();
  const std::string rest = choice.text.substr(head);
  choice.text.resize(head);
  mutate_bytes_(choice.text, static_cast<size_t>(std::clamp<Wide>(choice.max - rest.size(), 0, head + 256)));
  choice.text += rest;
}

void Mutator::edit_real(Choice& choice) {
  const double value = choice.real();
  switch (rng_.below(4)) {
    case 0: choice.set_real(-value); break;
    case 1: choice.set_real(value + static_cast<double>(rng_.between(-4, 4))); break;
    case 2: choice.set_real(std::ldexp(value, static_cast<int>(rng_.between(-8, 8)))); break;
    default: choice.value = mutate_word(static_cast<uint64_t>(choice.value), sizeof value);
  }
}

uint64_t Mutator::mutate_word(uint64_t word, size_t size) {
  std::string bytes = bytes_of(word, size);
  mutate_bytes_(bytes, size);
  std::memcpy(&word, bytes.data(), std::min(bytes.size(), size));
  return word;
}

/// Looks for a choice that equals one operand of a device comparison, and gives it the other operand. That is
/// likely to make the branch go the other way.
bool Mutator::satisfy(Choices& choices, const Comparison& comparison) {
  const size_t size = std::clamp<size_t>(comparison.bytes, 1, 8);
  const bool from_left = rng_.chance(0.5);
  const uint64_t seen = from_left ? comparison.left : comparison.right;
  const uint64_t wanted =
      (from_left ? comparison.right : comparison.left) + (rng_.chance(0.7) ? 0 : rng_.between(-1, 1));
  if (seen == wanted) return false;
  const uint64_t form = rng_.below(5);
  const std::string seen_bytes = spelling_of(seen, size, form);
  const bool anywhere = rng_.chance(0.03);
  const std::vector<size_t> sources = positions_where(choices, [&](const Choice& choice) {
    if (choice.type == ChoiceType::Bytes)
      return !seen_bytes.empty() && choice.text.find(seen_bytes) != std::string::npos;
    return choice.type == ChoiceType::Integer && in_range(choice, wanted, size) &&
           (anywhere || in_range(choice, seen, size) == choice.value);
  });
  if (sources.empty()) return false;
  Choice& source = choices[sources[rng_.below(sources.size())]];
  if (source.type == ChoiceType::Integer) {
    source.value = *in_range(source, wanted, size);
  } else {
    const size_t later =
        source.text.find(seen_bytes, rng_.below(std::min(source.text.size(), size_t{1} << rng_.below(20))));
    source.text.replace(later != std::string::npos ? later : source.text.find(seen_bytes), seen_bytes.size(),
                        spelling_of(wanted, size, form));
  }
  return true;
}

}  // namespace warpfuzz
