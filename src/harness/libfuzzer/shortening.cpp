#include "harness/libfuzzer/shortening.hpp"

#include <cstddef>

namespace warpfuzz::libfuzzer {
namespace {

/// Drops what only a trace needs, and says whether there was any.
bool drop_bounds(Choices& choices) {
  bool any = false;
  for (Choice& choice : choices) {
    if (choice.has_literal() || choice.type == ChoiceType::Extent) continue;
    any = any || choice.min != 0 || choice.max != 0;
    choice.min = choice.max = 0;
  }
  return any;
}

void drop_or_lower_one(Choices& choices, Rng& rng) {
  const size_t position = rng.below(choices.size());
  if (choices[position].is_whole() && rng.chance(0.3)) {
    choices[position].value /= Wide{2} << rng.below(8);
  } else {
    choices.erase(choices.begin() + static_cast<ptrdiff_t>(position),
                  choices.begin() + static_cast<ptrdiff_t>(subtree_end(choices, position)));
  }
}

}  // namespace

Script shorten(Script script, Rng& rng) {
  if (drop_bounds(script.choices) || script.choices.empty()) return script;
  script.seed = 0;
  do drop_or_lower_one(script.choices, rng);
  while (!script.choices.empty() && rng.chance(0.5));
  return script;
}

}  // namespace warpfuzz::libfuzzer
