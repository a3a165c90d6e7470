#include "harness/workers/features.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/random.hpp"

namespace warpfuzz {
namespace {

/// The ranges of hit counts are libFuzzer's: 1, 2, 3, 4-7, 8-15, 16-31, 32-127, and more.
uint8_t range_bit(uint8_t count) {
  const int range = count < 4     ? count - 1
                    : count < 64  ? static_cast<int>(std::bit_width(count))
                    : count < 128 ? 6
                                  : 7;
  return static_cast<uint8_t>(1U << range);
}

void add_ranges(uint8_t ranges, uint8_t& seen, Novelty& novelty) {
  if ((ranges & ~seen) == 0) return;
  novelty.edges += seen == 0 ? 1 : 0;
  novelty.features += std::popcount(static_cast<uint8_t>(ranges & ~seen));
  seen |= ranges;
}

template <size_t kSize>
bool is_zero(const uint8_t* bytes) {
  uint64_t any = 0;
#pragma GCC unroll 16
  for (size_t i = 0; i < kSize; i += sizeof any) {
    uint64_t word = 0;
    std::memcpy(&word, bytes + i, sizeof word);
    any |= word;
  }
  return any == 0;
}

/// Nearly all of the table is zero, and this runs after every case.
template <typename Visit>
void for_each_nonzero(const std::array<uint8_t, Coverage::kEdgeCount>& table, const Visit& visit) {
  constexpr uint32_t kBlock = 128;
  for (uint32_t block = 0; block < table.size(); block += kBlock) {
    if (is_zero<kBlock>(&table[block])) continue;
    for (uint32_t word = block; word < block + kBlock; word += 8) {
      if (is_zero<8>(&table[word])) continue;
      for (uint32_t edge = word; edge < word + 8; ++edge) {
        if (table[edge] != 0) visit(edge, table[edge]);
      }
    }
  }
}

}  // namespace

void mark_equal_comparisons(Coverage& coverage) {
  for (const Comparison& comparison : coverage.comparisons) {
    if (comparison.left != comparison.right) continue;
    uint8_t& counter = coverage.edges[scramble(comparison.site) % Coverage::kEdgeCount];
    counter = std::max<uint8_t>(counter, 1);
  }
}

Novelty add_coverage(const Coverage& coverage, SeenCoverage& seen) {
  Novelty novelty;
  for_each_nonzero(coverage.edges,
                   [&](uint32_t edge, uint8_t count) { add_ranges(range_bit(count), seen[edge], novelty); });
  return novelty;
}

Novelty add_seen(const SeenCoverage& more, SeenCoverage& seen) {
  Novelty novelty;
  for_each_nonzero(more, [&](uint32_t edge, uint8_t ranges) { add_ranges(ranges, seen[edge], novelty); });
  return novelty;
}

std::vector<Feature> features_in(const SeenCoverage& seen) {
  std::vector<Feature> features;
  for_each_nonzero(seen, [&](uint32_t edge, uint8_t ranges) {
    for (uint32_t range = 0; range < kRangesPerEdge; ++range) {
      if ((ranges >> range & 1) != 0) features.push_back(edge * kRangesPerEdge + range);
    }
  });
  return features;
}

}  // namespace warpfuzz
