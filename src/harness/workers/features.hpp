#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/coverage.hpp"

namespace warpfuzz {

/// A `SeenCoverage` has, for each PTX edge, a bit for each range of hit counts that has been seen.
using SeenCoverage = std::array<uint8_t, Coverage::kEdgeCount>;

/// `Feature` is one bit of a `SeenCoverage`: the edge times `kRangesPerEdge`, plus the range.
using Feature = uint32_t;
inline constexpr uint32_t kRangesPerEdge = 8;

/// `Novelty` holds what some coverage had that was not seen before.
struct Novelty {
  uint64_t edges = 0;
  uint64_t features = 0;  ///< This counts the features of the new edges too.
};

/// Counts each comparison whose operands were equal as an edge. nvcc makes `a == x && b == y` one branch, so
/// edges alone would not reward getting `a` right.
void mark_equal_comparisons(Coverage& coverage);

Novelty add_coverage(const Coverage& coverage, SeenCoverage& seen);
Novelty add_seen(const SeenCoverage& more, SeenCoverage& seen);

/// Returns the features in rising order.
std::vector<Feature> features_in(const SeenCoverage& seen);

}  // namespace warpfuzz
