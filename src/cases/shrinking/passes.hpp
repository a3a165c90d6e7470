#pragma once

#include <functional>
#include <span>
#include <vector>

#include "cases/script.hpp"

namespace warpfuzz {

/// An edit turns a copy of a case into a candidate. It is a function, since most edits are never tried.
using Edit = std::function<void(Script&)>;

struct ShrinkPass {
  /// Adds the edits of one kind that start at the choice at `position`, the boldest first.
  void (*add_edits)(const Choices& choices, size_t position, std::vector<Edit>& edits);
  /// Whether the pass stays at a position after an edit there has succeeded. A pass that can take single
  /// steps must not, or it would count a stride down from 2^31 rather than leave it to the bisection.
  bool repeats;
  /// Such a pass has many edits and few that succeed, so it waits until the earlier passes achieve nothing.
  bool is_last_resort = false;
};

/// Lists the passes. Those that are cheap and achieve most come first.
std::span<const ShrinkPass> shrink_passes();

}  // namespace warpfuzz
