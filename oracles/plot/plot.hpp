#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "oracles/plot/bits.hpp"

/// A reference for Chia's proof of space. It holds whole tables, and knows nothing of buckets.
namespace oracles::plot {

using PlotId = std::array<uint8_t, 32>;

struct Pair {
  uint32_t left;
  uint32_t right;
  auto operator<=>(const Pair&) const = default;
};

struct Entry {
  Wide meta;
  uint64_t y;
  Pair parents;
};

/// The y of table 1 for `count` values of x. k is at least 6.
std::vector<uint64_t> f1(unsigned k, const PlotId& id, uint64_t first_x, size_t count);

/// The bits of metadata in an entry of `table`, from 1 to 7.
unsigned meta_bits(unsigned k, int table);
/// The entry of `table`, from 2 to 7, without its parents. k is at most 32.
Entry fx(unsigned k, int table, uint64_t left_y, Wide left_meta, Wide right_meta);

constexpr uint64_t kGroupSpan = 15113;
constexpr unsigned kMatchTargets = 64;
/// The m-th y that matches `left_y`.
uint64_t match_target(uint64_t left_y, unsigned m);
/// All matching pairs of positions, sorted.
std::vector<Pair> matches(std::span<const uint64_t> sorted_ys);

/// Which of `parent_count` entries are a parent of a marked entry.
std::vector<bool> mark_parents(std::span<const Pair> entries, const std::vector<bool>& marks,
                               size_t parent_count);

// These two are computed by GMP.
uint64_t line_point(uint32_t a, uint32_t b);
/// The unequal numbers that have this line point, with the lesser on the left.
Pair split(uint64_t line_point);

struct ParkFormat {
  size_t entries;
  unsigned stub_bits;
  size_t delta_bytes;
};

struct Parks {
  size_t entries = 0;
  size_t overruns = 0;
  std::vector<uint8_t> bytes;
};

Parks write_parks(std::span<const uint64_t> sorted, const ParkFormat& format);
/// The inverse, for parks with no overrun.
std::vector<uint64_t> read_parks(std::span<const uint8_t> bytes, size_t entries, const ParkFormat& format);

struct Checksum {
  uint64_t entries = 0;
  uint64_t sum_y = 0;
  uint64_t xor_y = 0;
};

struct Tables {
  std::vector<uint32_t> xs;                ///< Of table 1.
  std::vector<std::vector<Pair>> parents;  ///< Of each later table.
  std::vector<uint64_t> outputs;           ///< The last table's y.
  std::vector<Checksum> checksums;
};

/// All seven tables, each sorted by y.
Tables propagate(unsigned k, const PlotId& id);

struct Keyed {
  uint64_t key;
  uint64_t value;
  auto operator<=>(const Keyed&) const = default;
};

struct Compressed {
  std::vector<Parks> parks;    ///< From table 2 on.
  std::vector<Keyed> outputs;  ///< Each y of the last table with its position in the last parks, sorted.
};

/// Drops the entries that do not lead to the last table, and stores the rest as line points.
Compressed compress(const Tables& tables, const ParkFormat& format);

}  // namespace oracles::plot
