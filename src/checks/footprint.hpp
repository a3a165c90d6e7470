#pragma once

#include <array>
#include <vector>

#include "common/backend.hpp"

namespace warpfuzz::checks {

/// Joins the pieces of memory that a launch touched into few ranges. One field of an array of structures
/// becomes one range of stripes.
class Footprint {
 public:
  /// Pieces come in the order of their beginnings.
  void add(const TouchedRange& piece);
  /// By kind, and then by address.
  std::vector<TouchedRange> ranges() &&;

 private:
  struct Kind {
    std::vector<TouchedRange> closed;
    TouchedRange open;  ///< Later pieces may still extend it.

    void close();
  };

  std::array<Kind, 4> kinds_;
};

}  // namespace warpfuzz::checks
