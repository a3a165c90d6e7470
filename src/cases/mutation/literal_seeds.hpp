#pragma once

#include <vector>

#include "cases/choice.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// The seed cases that hold a user's data. They are worth mutating even if they add no coverage or are slow,
/// so the fuzzer keeps small parts of them.
class LiteralSeeds {
 public:
  /// Keeps parts of `seed`, unless it has no literals.
  void add(const Choices& seed, Rng& rng);
  /// Now and then returns a part to mutate, and otherwise null.
  const Choices* pick(Rng& rng) const;

 private:
  std::vector<Choices> parts_;
};

}  // namespace warpfuzz
