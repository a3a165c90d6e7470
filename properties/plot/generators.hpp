#pragma once

#include <string_view>
#include <vector>
#include <warpfuzz/warpfuzz.hpp>

#include "oracles/plot/plot.hpp"
#include "plot/plot.hpp"

namespace properties::plotting {

namespace oracle = oracles::plot;

/// A number of records: up to `max`, or in a large case, up to millions.
uint32_t draw_count(warpfuzz::Case& c, std::string_view label, uint32_t min, uint32_t max);

struct BucketLimits {
  uint32_t usual;
  uint32_t rare;
};
// Each bucket costs launches in every pass, and a sort costs as much as dozens of other launches.
constexpr BucketLimits kForOnePass = {6, plot::kMaxBuckets};
constexpr BucketLimits kForFewPasses = {6, 16};
constexpr BucketLimits kForManySorts = {3, 8};

/// For passes over about `items` records. Slices often overflow.
plot::Layout draw_layout(warpfuzz::Case& c, uint32_t items, BucketLimits limits = kForOnePass);

uint32_t draw_pair_capacity(warpfuzz::Case& c, uint32_t entries);

plot::PlotId draw_plot_id(warpfuzz::Case& c);

/// Up to 13, and mostly below 12, where the tables die out before the seventh. A large case goes up to 24.
int draw_plot_k(warpfuzz::Case& c);

struct Records {
  uint64_t max_key;
  std::vector<plot::Keyed> values;  ///< Each has its index as the value.
};
Records draw_records(warpfuzz::Case& c, uint32_t max_count);

/// A few neighbouring groups anywhere in the range of y, with repeats, true matches and near misses.
std::vector<uint64_t> draw_sorted_ys(warpfuzz::Case& c);

/// With any y and metadata that `table` can hold.
std::vector<plot::Entry> draw_entries(warpfuzz::Case& c, int k, int table, uint32_t count);

std::vector<oracle::Pair> draw_pairs(warpfuzz::Case& c, uint32_t count, uint32_t max_index);

/// Simplest: all are marked.
std::vector<bool> draw_marks(warpfuzz::Case& c, size_t count);

/// Near the format that suits keys which are about 2^`gap_bits` apart, and now and then far from it.
plot::ParkFormat draw_park_format(warpfuzz::Case& c, int gap_bits);

/// Two to seven tables whose entries have arbitrary, distinct pairs of parents.
oracle::Tables draw_tables(warpfuzz::Case& c, uint64_t max_output);

}  // namespace properties::plotting
