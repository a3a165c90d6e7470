#pragma once

#include <vector>

#include "cases/choice.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// The seeds that hold a user's data. They are worth varying whether or not they add coverage, and however
/// slow they are, so a fuzzer keeps small parts of them to breed from.
class LiteralSeeds {
 public:
  /// Ignores a case without literals.
  void add(const Choices& seed, Rng& rng);
  /// Null if there are none, and most of the time anyway.
  const Choices* pick(Rng& rng) const;

 private:
  std::vector<Choices> parts_;
};

}  // namespace warpfuzz
