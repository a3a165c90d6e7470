#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cases/script.hpp"

namespace warpfuzz {

/// Turns a copy of a case into a candidate. Edits are lazy since most are never tried.
using Edit = std::function<void(Script&)>;

struct ShrinkPass {
  /// Adds the edits of one kind that start at the choice at `position`, the boldest first.
  void (*add_edits)(const Choices& choices, size_t position, std::vector<Edit>& edits);
  /// Whether to stay at a position after a gain. A pass that can take single steps must not: it would count a
  /// stride down from 2^31 rather than leave it to the bisection.
  bool repeats;
  /// It has many edits and few that gain, so it waits until the passes before it gain nothing.
  bool is_last_resort = false;
};

/// The cheap passes that gain most come first.
std::span<const ShrinkPass> shrink_passes();

}  // namespace warpfuzz
