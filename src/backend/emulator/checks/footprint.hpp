#pragma once

#include <array>
#include <vector>

#include "backend/backend.hpp"

namespace warpfuzz::checks {

/// Joins the pieces of memory that a launch touched into few ranges. One field of an array of structures
/// becomes one range of stripes, and a thousand or more scattered pieces become masks.
class Footprint {
 public:
  explicit Footprint(bool masks_stores) {
    kinds_[static_cast<size_t>(AccessKind::Write)].may_mask = masks_stores;
  }

  /// Pieces of one kind come in the order of their beginnings.
  void add(const TouchedRange& piece);
  /// Gives the ranges, grouped by their kind of access.
  std::vector<TouchedRange> ranges() &&;

 private:
  struct Kind {
    std::vector<TouchedRange> closed;
    TouchedRange open;  ///< Later pieces may still extend it.
    bool may_mask = true;
    size_t settled = 0;  ///< So many of `closed` have been considered for masks.

    void close();
    void mask_if_scattered();
  };

  std::array<Kind, 4> kinds_;
};

}  // namespace warpfuzz::checks
