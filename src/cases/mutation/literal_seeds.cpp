#include "cases/mutation/literal_seeds.hpp"

#include "cases/literals/held_literal.hpp"
#include "cases/mutation/literal_mutations.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMaxParts = 128;
constexpr int kPartsOfALargeSeed = 16;
constexpr double kShareOfParents = 0.2;

}  // namespace

void LiteralSeeds::add(const Choices& seed, Rng& rng) {
  if (!holds_literals(seed)) return;
  const bool is_large = holds_large_literals(seed);
  for (int part = 0; part < (is_large ? kPartsOfALargeSeed : 1); ++part) {
    Choices& place = parts_.size() < kMaxParts ? parts_.emplace_back() : parts_[rng.below(kMaxParts)];
    place = seed;
    if (is_large) crop_literals(place, rng);
  }
}

const Choices* LiteralSeeds::pick(Rng& rng) const {
  return !parts_.empty() && rng.chance(kShareOfParents) ? &parts_[rng.below(parts_.size())] : nullptr;
}

}  // namespace warpfuzz
