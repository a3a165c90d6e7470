#include "cases/shrinking/passes.hpp"

#include <algorithm>
#include <array>

#include "cases/floats.hpp"
#include "cases/sampling.hpp"
#include "cases/shrinking/literal_numbers.hpp"

namespace warpfuzz {
namespace {

using Edits = std::vector<Edit>;

constexpr size_t kNeighbours = 4;

Wide simplest_of(const Choice& choice) { return simplest_in(choice.min, choice.max); }

bool is_quantity(const Choice& choice) {
  return (choice.type == ChoiceType::Integer || choice.type == ChoiceType::Alternative) &&
         choice.min < choice.max;
}

bool can_lower(const Choice& choice) { return is_quantity(choice) && choice.value != simplest_of(choice); }

/// +1 if the value lies above its simplest, else -1.
int side_of(const Choice& choice) { return choice.value >= simplest_of(choice) ? 1 : -1; }

Wide distance_of(const Choice& choice) { return (choice.value - simplest_of(choice)) * side_of(choice); }

void erase(Choices& choices, size_t begin, size_t end) {
  choices.erase(choices.begin() + static_cast<ptrdiff_t>(begin),
                choices.begin() + static_cast<ptrdiff_t>(end));
}

Edit set_value(size_t position, Wide value) {
  return [=](Script& script) { script.choices[position].value = value; };
}

Edit both(Edit first, Edit second) {
  return [first = std::move(first), second = std::move(second)](Script& script) {
    first(script);
    second(script);
  };
}

Edit remove(size_t begin, size_t end) {
  return [=](Script& script) { erase(script.choices, begin, end); };
}

/// Lists a few values between the simplest and the present one: the three simplest, halfway, and one step.
std::vector<Wide> coarse_values(const Choice& choice) {
  std::vector<Wide> values;
  const Wide distance = distance_of(choice);
  for (const Wide kept : {Wide{0}, Wide{1}, Wide{2}, distance / 2, distance / 2 + 1, distance - 1}) {
    if (kept >= 0 && kept < distance) values.push_back(simplest_of(choice) + kept * side_of(choice));
  }
  return values;
}

std::vector<Wide> small_and_coarse_values(const Choice& choice) {
  std::vector<Wide> values = coarse_values(choice);
  for (Wide kept = 5; kept > 2; --kept) {
    if (kept < distance_of(choice) / 2)
      values.insert(values.begin() + 3, simplest_of(choice) + kept * side_of(choice));
  }
  return values;
}

/// Failures are seldom monotonic in a size: 33 and 65 may fail where 50 passes. So small values and powers of
/// two with their neighbours come before the bisection.
std::vector<Wide> fine_values(const Choice& choice) {
  const Wide distance = distance_of(choice);
  const int side = side_of(choice);
  const Wide simplest = simplest_of(choice);
  std::vector<Wide> values;
  const Wide small = choice.type == ChoiceType::Alternative ? 16 : 5;
  values.reserve(128);
  for (Wide kept = 0; kept < std::min(distance, small); ++kept) values.push_back(simplest + kept * side);
  if (side < 0 && -choice.value <= choice.max) values.push_back(-choice.value);
  for (Wide power = 4; power <= choice.value * side; power *= 2) {
    for (Wide magnitude = power - (power <= 1024 ? 1 : 0); magnitude <= power + (power <= 65536 ? 1 : 0);
         ++magnitude) {
      if (magnitude > simplest * side && magnitude < choice.value * side) values.push_back(magnitude * side);
    }
  }
  for (Wide step = distance / 2; step > 0; step /= 2) values.push_back(choice.value - step * side);
  for (const Wide step : {2, 32}) {
    if (step < distance) values.push_back(choice.value - step * side);
  }
  return values;
}

/// Removes runs of spans. The draws of a missing span take their simplest values, and a missing element of a
/// collection is gone.
void remove_spans(const Choices& choices, size_t position, Edits& edits) {
  if (choices[position].type != ChoiceType::Span) return;
  const std::vector<size_t> bounds = sibling_bounds(choices, position);
  size_t run = 1;
  while (run + 1 < bounds.size() && choices[bounds[run]].label == choices[position].label) ++run;
  for (; run > 0; run /= 2) edits.push_back(remove(position, bounds[run]));
}

void lower_coarsely(const Choices& choices, size_t position, Edits& edits) {
  const Choice& choice = choices[position];
  if (!choice.is_whole()) return;
  std::vector<Wide> values = coarse_values(choice);
  // Taking single steps is the bisection's work, and halving a seed is no gain.
  const size_t kept = choice.type == ChoiceType::Seed ? 3 : 4;
  if (values.size() > kept) values.resize(kept);
  for (const Wide value : values) edits.push_back(set_value(position, value));
}

void shrink_bytes(const Choice& choice, size_t position, Edits& edits) {
  for (size_t run = choice.text.size(); run > 0; run /= 2) {
    for (size_t at = 0; at + run <= choice.text.size() && at < 64 * run; at += run) {
      edits.emplace_back([=](Script& script) { script.choices[position].text.erase(at, run); });
      edits.emplace_back([=](Script& script) { script.choices[position].text.replace(at, run, run, '\0'); });
    }
  }
  for (size_t at = 0; at < std::min<size_t>(choice.text.size(), 16); ++at) {
    const auto byte = static_cast<uint8_t>(choice.text[at]);
    for (int step = (byte + 1) / 2; step > 0; step /= 2) {
      edits.emplace_back(
          [=](Script& script) { script.choices[position].text[at] = static_cast<char>(byte - step); });
    }
  }
}

void lower_finely(const Choices& choices, size_t position, Edits& edits) {
  const Choice& choice = choices[position];
  if (can_lower(choice)) {
    for (const Wide value : fine_values(choice)) edits.push_back(set_value(position, value));
  } else if (choice.type == ChoiceType::Seed) {
    for (Wide seed = 0; seed < std::min(choice.value, kSmallSeeds); ++seed)
      edits.push_back(set_value(position, seed));
  } else if (choice.type == ChoiceType::Real) {
    for (const double value : simpler_floats(choice.real())) {
      edits.emplace_back([=](Script& script) { script.choices[position].set_real(value); });
    }
  } else if (choice.type == ChoiceType::Bytes) {
    shrink_bytes(choice, position, edits);
  }
}

/// Drops the draws of one turn of a loop, and lowers the count that was drawn before the loop.
void remove_counted(const Choices& choices, size_t position, Edits& edits) {
  const std::vector<size_t> bounds = sibling_bounds(choices, position);
  for (size_t width = 1; width <= kNeighbours && width + 1 < bounds.size(); ++width) {
    if (choices[bounds[width]].label != choices[position].label) continue;
    for (size_t count = 0, found = 0; count < position && found < kNeighbours; ++count) {
      if (!can_lower(choices[count]) || choices[count].label == choices[position].label) continue;
      ++found;
      edits.push_back(both(set_value(count, choices[count].value - 1), remove(position, bounds[width])));
    }
    return;
  }
}

/// Lowers equal values together, for failures that need them to stay equal.
void lower_equal_values(const Choices& choices, size_t position, Edits& edits) {
  const Choice& choice = choices[position];
  const auto is_equal = [value = choice.value](const Choice& other) {
    return can_lower(other) && other.value == value;
  };
  if (!is_equal(choice) || std::any_of(choices.data(), &choice, is_equal) ||
      std::ranges::count_if(choices, is_equal) < 2)
    return;
  for (const Wide value : fine_values(choice)) {
    edits.emplace_back([=](Script& script) {
      for (Choice& other : script.choices) other.value = is_equal(other) ? value : other.value;
    });
  }
}

/// Lists what `second` might have to become if `first` is lowered to `value`. The candidates keep their
/// difference, their sum, their product, or `(first - 1) * second`, which is the offset of a last row.
std::vector<Wide> compensations(const Choice& first, Wide value, const Choice& second) {
  const Wide step = first.value - value;
  // A replay clamps to the bounds, which may themselves have moved.
  const Wide highest = second.type == ChoiceType::Integer ? Wide{UINT64_MAX} : second.max;
  std::vector<Wide> values = {second.value - step, second.value + step, second.value * 2, highest};
  for (const Wide less : {0, 1}) {
    const Wide divisor = value - less;
    if (divisor > 0 && first.value <= UINT32_MAX)
      values.push_back((second.value * (first.value - less) + divisor - 1) / divisor);
  }
  std::erase_if(values, [&](Wide traded) { return traded < second.min || traded > highest; });
  return values;
}

/// Lowers one value and moves a later one to make up for it. For example, 129 rows of stride 2^24 become 3
/// only if the stride grows, and 65 rows may not fail at all.
void trade_with_later(const Choices& choices, size_t position, Edits& edits) {
  const Choice& first = choices[position];
  if (!can_lower(first)) return;
  for (size_t other = position + 1, found = 0; other < choices.size() && found < kNeighbours; ++other) {
    if (!is_quantity(choices[other])) continue;
    ++found;
    for (const Wide value : small_and_coarse_values(first)) {
      for (const Wide traded : compensations(first, value, choices[other]))
        edits.push_back(both(set_value(position, value), set_value(other, traded)));
    }
  }
}

/// Lowers a value and changes later seeds. A failure that needs lucky data may show at a smaller size with
/// other data.
void lower_and_reseed(const Choices& choices, size_t position, Edits& edits) {
  const auto is_seed = [](const Choice& choice) { return choice.type == ChoiceType::Seed; };
  if (!can_lower(choices[position]) ||
      std::none_of(&choices[position], choices.data() + choices.size(), is_seed))
    return;
  for (uint64_t seed = 1; seed <= 3; ++seed) {
    for (const Wide value : coarse_values(choices[position])) {
      edits.push_back(both(set_value(position, value), [=](Script& script) {
        for (size_t i = position; i < script.choices.size(); ++i) {
          if (is_seed(script.choices[i])) script.choices[i].value += seed;
        }
      }));
    }
  }
}

/// Gives some of the values from `begin` on a small or extreme value at random. It may also change earlier
/// seeds that shrinking could not make zero, such as a schedule's, since the failure evidently depends on
/// them.
void shake(Choices& choices, size_t begin, Rng& rng) {
  for (Choice& choice : std::span(choices).first(begin)) {
    if (choice.type == ChoiceType::Seed && choice.value != 0 && rng.chance(0.5))
      choice.value = rng.below(UINT32_MAX);
  }
  const double share = 0.6 * rng.unit();
  for (Choice& choice : std::span(choices).subspan(begin)) {
    if (!rng.chance(share)) continue;
    const auto small = static_cast<Wide>(rng.below(4));
    if (choice.type == ChoiceType::Real) choice.set_real(static_cast<double>(small));
    if (choice.type == ChoiceType::Seed) choice.value = rng.below(UINT32_MAX);
    if (choice.type == ChoiceType::Alternative) choice.value = sample_uniform(rng, choice.min, choice.max);
    if (choice.type == ChoiceType::Integer)
      choice.value = rng.chance(0.8) ? simplest_of(choice) + small * side_of(choice) : choice.max;
  }
}

/// Lowers a value or removes an element, and changes several others at random. That can reach a smaller
/// failure to which no edit of one or two values leads.
void simplify_and_shake(const Choices& choices, size_t position, Edits& edits) {
  constexpr uint64_t kShakes = 24;
  const Choice& choice = choices[position];
  const size_t end = subtree_end(choices, position);
  const bool is_element = choice.type == ChoiceType::Span && end < choices.size() &&
                          choices[end].depth == choice.depth && choices[end].label == choice.label;
  if (!is_element && !can_lower(choice)) return;
  const std::vector<Wide> values = is_element ? std::vector<Wide>{} : small_and_coarse_values(choice);
  for (uint64_t lot = 0; lot < kShakes; ++lot) {
    const Edit simplify =
        is_element ? remove(position, end) : set_value(position, values[lot % values.size()]);
    edits.push_back(both(simplify, [=](Script& script) {
      Rng rng(position * kShakes + lot);
      shake(script.choices, is_element ? 0 : position + 1, rng);
    }));
  }
}

/// Replaces a tree with one of its subtrees, and sorts neighbouring elements.
void rearrange_spans(const Choices& choices, size_t position, Edits& edits) {
  const Choice& span = choices[position];
  const auto is_alike = [&](size_t i) {
    return choices[i].type == ChoiceType::Span && choices[i].label == span.label;
  };
  if (span.type != ChoiceType::Span) return;
  const size_t end = subtree_end(choices, position);
  for (size_t inner = position + 1; inner < end; ++inner) {
    if (!is_alike(inner)) continue;
    edits.emplace_back([=](Script& script) {
      script.choices = with_subtree(script.choices, position, end, script.choices, inner);
    });
  }
  if (end == choices.size() || choices[end].depth != span.depth || !is_alike(end)) return;
  edits.emplace_back([=, next_end = subtree_end(choices, end)](Script& script) {
    Choice* const all = script.choices.data();
    std::rotate(all + position, all + end, all + next_end);
  });
}

constexpr auto kPasses = std::to_array<ShrinkPass>({{remove_spans, true},
                                                    {lower_coarsely, true},
                                                    {remove_counted, true},
                                                    {shrink_literal_number, true},
                                                    {lower_finely, true},
                                                    {lower_equal_values, true},
                                                    {rearrange_spans, true},
                                                    {trade_with_later, false, true},
                                                    {lower_and_reseed, false, true},
                                                    {simplify_and_shake, false, true}});

}  // namespace

std::span<const ShrinkPass> shrink_passes() { return kPasses; }

}  // namespace warpfuzz
