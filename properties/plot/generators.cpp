#include "properties/plot/generators.hpp"

#include <algorithm>
#include <bit>

namespace properties::plotting {
namespace {

using warpfuzz::Case;
using warpfuzz::draw_integers;
using warpfuzz::Rng;

/// A table has buckets^2 slices, and skewed keys can make each as large as all the records together.
constexpr uint32_t kMaxLargeBuckets = 16;
constexpr uint64_t kLargeBytesPerRecord = 8192;
constexpr uint64_t kMaxLargeCount = 1 << 22;

constexpr uint64_t kLargeBytesPerPlotEntry = 512;
constexpr int kMaxLargeK = 24;

uint32_t draw_bounded(Case& c, std::string_view label, uint32_t min, uint32_t max, const auto& sample) {
  return static_cast<uint32_t>(c.integer(label, min, max, sample));
}

uint32_t draw_capacity(Case& c, std::string_view label, uint32_t mean) {
  const uint32_t roomy = 2 * mean + 16;
  return draw_bounded(c, label, 0, roomy,
                      [&](Rng& rng) { return rng.chance(0.6) ? roomy : rng.between(0, mean); });
}

uint64_t all_ones(unsigned bits) { return bits >= 64 ? UINT64_MAX : (uint64_t{1} << bits) - 1; }

/// A mutated seed is drawn afresh, so the share holds under mutation, which would flip a boolean freely.
bool draw_rarely(Case& c, std::string_view label, uint64_t percent) {
  const warpfuzz::Span quiet(c, label, warpfuzz::Span::Voice::Quiet);
  return c.seed("luck") % 100 >= 100 - percent;
}

/// Uniform, and as dense as a real table.
std::vector<uint64_t> draw_real_ys(Case& c, uint32_t count) {
  Rng rng(c.seed("y"));
  std::vector<uint64_t> ys(count);
  for (uint64_t& y : ys) y = rng.below(uint64_t{count} << plot::kExtraBits);
  return ys;
}

std::vector<uint64_t> draw_clustered_ys(Case& c, uint32_t count) {
  constexpr uint64_t kMaxGroups = 6;
  const uint64_t last_group = all_ones(plot::kMaxK + plot::kExtraBits) / oracle::kGroupSpan;
  const uint64_t first = c.integer("first group", 0U, last_group - kMaxGroups - 1) * oracle::kGroupSpan;
  const uint64_t range = c.integer("groups", 1U, kMaxGroups) * oracle::kGroupSpan;
  std::vector<uint64_t> ys = draw_integers<uint64_t>(c, "y", count, first, first + range - 1);
  if (ys.empty()) return ys;
  for (warpfuzz::Collection partners(c, "partner", 0, 16); partners.more();) {
    const uint64_t left = ys[c.index("of", count)];
    const uint64_t target = oracle::match_target(left, c.integer("m", 0U, oracle::kMatchTargets - 1));
    const int miss = c.pick("miss", {0, 0, 1, -1});
    ys.insert(ys.end(), c.integer("copies", 1U, 3U), target + miss);
  }
  return ys;
}

/// Two different parents for each entry, and no two entries with the same ones.
std::vector<oracle::Pair> draw_distinct_pairs(Case& c, uint32_t parent_count) {
  if (parent_count < 2) return {};
  std::vector<oracle::Pair> pairs = draw_pairs(c, draw_count(c, "entries", 1, 300), parent_count - 1);
  for (auto& [left, right] : pairs) right = (right + (left == right ? 1 : 0)) % parent_count;
  const auto unordered = [](const oracle::Pair& pair) { return std::minmax(pair.left, pair.right); };
  std::ranges::sort(pairs, {},
                    [&](const oracle::Pair& pair) { return std::pair(unordered(pair), pair.left); });
  pairs.erase(std::ranges::unique(pairs, {}, unordered).begin(), pairs.end());
  return pairs;
}

}  // namespace

uint32_t draw_count(Case& c, std::string_view label, uint32_t min, uint32_t max) {
  const auto large = static_cast<uint32_t>(std::min(c.large_bytes() / kLargeBytesPerRecord, kMaxLargeCount));
  if (large <= max) return warpfuzz::draw_dimension(c, label, min, max);
  return draw_bounded(c, label, min, large, [&](Rng& rng) { return rng.between(large / 4, large); });
}

plot::Layout draw_layout(Case& c, uint32_t items, BucketLimits limits) {
  const warpfuzz::Span span(c, "layout");
  const bool large = c.large_bytes() != 0;
  const uint32_t most = large                               ? kMaxLargeBuckets
                        : draw_rarely(c, "many buckets", 3) ? limits.rare
                                                            : limits.usual;
  const uint32_t buckets = draw_bounded(
      c, "buckets", 1, most, [&](Rng& rng) { return rng.chance(0.1) ? most : rng.between(1, most); });
  return {.buckets = buckets,
          .slice_capacity = draw_capacity(c, "slice capacity", items / (buckets * buckets))};
}

uint32_t draw_pair_capacity(Case& c, uint32_t entries) { return draw_capacity(c, "pair capacity", entries); }

plot::PlotId draw_plot_id(Case& c) {
  plot::PlotId id;
  Rng rng(c.seed("plot id"));
  for (uint8_t& byte : id) byte = static_cast<uint8_t>(rng.next());
  return id;
}

int draw_plot_k(Case& c) {
  constexpr int kLeastFullK = 12;
  if (c.large_bytes() != 0) {
    const int fitting = static_cast<int>(std::bit_width(c.large_bytes() / kLargeBytesPerPlotEntry)) - 1;
    const int most = std::clamp(fitting, kLeastFullK, kMaxLargeK);
    return static_cast<int>(c.integer("k", plot::kMinK, most, [&](Rng&) { return most; }));
  }
  return static_cast<int>(c.integer("k", plot::kMinK, kLeastFullK + 1, [](Rng& rng) {
    return rng.chance(0.08) ? kLeastFullK : rng.between(plot::kMinK + 1, 10);
  }));
}

Records draw_records(Case& c, uint32_t max_count) {
  const uint32_t count = draw_count(c, "records", 0, draw_rarely(c, "long", 4) ? max_count : 600);
  Records records = {c.integer("greatest key", 0U, all_ones(c.integer("key bits", 1U, 63U)))};
  for (const uint64_t key : draw_integers<uint64_t>(c, "keys", count, 0, records.max_key)) {
    records.values.push_back({key, records.values.size()});
  }
  return records;
}

std::vector<uint64_t> draw_sorted_ys(Case& c) {
  constexpr uint32_t kMaxClustered = 700;
  const uint32_t count = draw_count(c, "entries", 0, kMaxClustered);
  std::vector<uint64_t> ys = count > kMaxClustered ? draw_real_ys(c, count) : draw_clustered_ys(c, count);
  std::ranges::sort(ys);
  return ys;
}

std::vector<plot::Entry> draw_entries(Case& c, int k, int table, uint32_t count) {
  const unsigned bits = oracle::meta_bits(k, table);
  const auto ys = draw_integers<uint64_t>(c, "y", count, 0, all_ones(k + plot::kExtraBits));
  const auto lows = draw_integers<uint64_t>(c, "low metadata", count, 0, all_ones(bits));
  const auto highs =
      draw_integers<uint64_t>(c, "high metadata", count, 0, all_ones(std::max(bits, 64U) - 64));
  std::vector<plot::Entry> entries(count);
  for (size_t i = 0; i < count; ++i) entries[i] = {ys[i], lows[i], highs[i]};
  return entries;
}

std::vector<oracle::Pair> draw_pairs(Case& c, uint32_t count, uint32_t max_index) {
  const auto lefts = draw_integers<uint32_t>(c, "left", count, 0, max_index);
  const auto rights = draw_integers<uint32_t>(c, "right", count, 0, max_index);
  std::vector<oracle::Pair> pairs(count);
  for (size_t i = 0; i < count; ++i) pairs[i] = {lefts[i], rights[i]};
  return pairs;
}

std::vector<bool> draw_marks(Case& c, size_t count) {
  std::vector<bool> marks;
  for (const uint8_t dropped : draw_integers<uint8_t>(c, "dropped", count, 0, 1))
    marks.push_back(dropped == 0);
  return marks;
}

plot::ParkFormat draw_park_format(Case& c, int gap_bits) {
  const warpfuzz::Span span(c, "parks");
  const uint32_t least_entries = c.large_bytes() != 0 ? 256 : 1;
  const uint32_t entries = warpfuzz::draw_dimension(c, "park entries", least_entries, 2048U);
  const uint32_t stub_bits = draw_bounded(c, "stub bits", 0, 63, [&](Rng& rng) {
    return rng.chance(0.8) ? gap_bits - rng.between(0, 8) : rng.between(0, 63);
  });
  const uint32_t delta_bytes = draw_bounded(c, "delta bytes", 0, 10 * entries, [&](Rng& rng) {
    const int64_t bytes_each = rng.between(1, 3);
    return (entries - 1) * bytes_each + rng.between(-1, 1);
  });
  return {entries, stub_bits, delta_bytes};
}

oracle::Tables draw_tables(Case& c, uint64_t max_output) {
  oracle::Tables tables;
  // An odd step makes them distinct.
  const uint32_t step = 2 * c.integer("half step of x", 0U, UINT32_MAX / 2) + 1;
  const auto max_x =
      static_cast<uint32_t>(all_ones(draw_rarely(c, "wide x", 10) || c.large_bytes() != 0 ? 32 : 9));
  tables.xs.resize(draw_count(c, "entries", 2, 300));
  for (uint32_t i = 0; i < tables.xs.size(); ++i) tables.xs[i] = (i * step) & max_x;

  size_t size = tables.xs.size();
  for (warpfuzz::Collection later(c, "table", 1, plot::kTables - 1, 1); later.more();) {
    size = tables.parents.emplace_back(draw_distinct_pairs(c, static_cast<uint32_t>(size))).size();
  }
  tables.outputs = draw_integers<uint64_t>(c, "outputs", size, 0, max_output);
  return tables;
}

}  // namespace properties::plotting
