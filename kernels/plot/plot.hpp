#pragma once

#include "plot/transfers.hpp"

/// Plotting for Chia's proof of space, stage by stage and as a whole. Each function returns when its work is
/// complete, and throws `Error`.
namespace plot {

constexpr int kTables = 7;
constexpr int kExtraBits = 6;  ///< A y has k + kExtraBits bits.
constexpr int kMinK = 6;
constexpr int kMaxK = 32;
constexpr int kMaxPlotK = 30;  ///< For a whole plot, whose tables must have 32-bit indices.

using PlotId = std::array<uint8_t, 32>;

/// Two indices into the table before.
struct Pair {
  uint32_t left;
  uint32_t right;
};

struct Entry {
  uint64_t y;
  uint64_t meta_low;
  uint64_t meta_high;
  Pair parents;  ///< In table 1, both are x.
};

struct Keyed {
  uint64_t key;
  uint64_t value;
};

struct RMapRecord {
  uint32_t index;
  Pair parents;
};

/// No key is above `max_key`, which is below 2^63.
Buckets<Keyed> scatter(Pipeline& pipeline, View<Keyed> records, uint64_t max_key);
/// One step of that, for a pass of the caller's own. It alone returns before its work is complete.
void enqueue_scatter(const Pipeline& pipeline, View<Keyed> records, const Slices& out);

/// By y or key. The order of equals is unspecified.
DeviceArray<Entry> sort(const Pipeline& pipeline, const Buckets<Entry>& table);
DeviceArray<Keyed> sort(const Pipeline& pipeline, const Buckets<Keyed>& table);
/// Equals keep their order.
DeviceArray<Keyed> stable_sort(const Pipeline& pipeline, View<Keyed> records, uint64_t max_key);

/// The entries of table 1 for `count` values of x from `first_x`, bucketed by y.
Buckets<Entry> f1(Pipeline& pipeline, int k, const PlotId& id, uint32_t first_x, uint32_t count);

/// All the matching pairs among entries that are sorted by y, in no particular order.
DeviceArray<Pair> match(const Pipeline& pipeline, View<Entry> sorted);

/// An entry of `table`, from 2 to 7, for each pair of `previous` entries, bucketed by y.
Buckets<Entry> fx(Pipeline& pipeline, int k, int table, const Entry* previous, View<Pair> pairs);

/// Marks are a bit for each entry, from the low end of each word; null marks every entry. Gives the marks of
/// the table before: those that are a parent of a marked entry.
DeviceArray<uint32_t> mark_parents(const Pipeline& pipeline, View<Pair> entries, const uint32_t* marks,
                                   uint32_t parent_count);

/// The marked entries, bucketed by their later parent, which is at most `max_parent`.
Buckets<RMapRecord> make_rmap(Pipeline& pipeline, View<Pair> entries, const uint32_t* marks,
                              uint32_t max_parent);

/// For each RMap record, the line point of its parents' new indices as the key, and its index as the value.
/// `lmap` has each parent's index once as a key, with its new index as the value, and the RMap's `max_key`.
Buckets<Keyed> make_line_points(Pipeline& pipeline, const Buckets<RMapRecord>& rmap,
                                const Buckets<Keyed>& lmap, uint32_t max_new_index);

/// M (M - 1) / 2 + m, for the greater M and the lesser m of each pair.
DeviceArray<uint64_t> pair_up(const Pipeline& pipeline, View<Pair> pairs);
/// The inverse for unequal numbers, with the lesser on the left.
DeviceArray<Pair> split(const Pipeline& pipeline, View<uint64_t> line_points);

/// A park holds its first key in 8 big-endian bytes; the low `stub_bits` of each of `entries` - 1
/// differences, most significant bit first; a 2-byte little-endian length; and `delta_bytes` for the
/// differences' high parts in LEB128. What is unused is zero.
struct ParkFormat {
  static constexpr uint32_t kMaxEntries = 1 << 16;
  /// The length of a park whose high parts do not fit. They are left out.
  static constexpr uint32_t kOverrun = 0xffff;

  uint32_t entries;
  uint32_t stub_bits;    ///< Below 64.
  uint32_t delta_bytes;  ///< Below kOverrun.
};

struct Parks {
  uint32_t entries;
  uint32_t overruns;
  std::vector<uint8_t> bytes;
};

Parks write_parks(const Pipeline& pipeline, View<Keyed> sorted, const ParkFormat& format);

/// What forward propagation leaves. An entry's two parents differ, and no other entry has the same two.
struct Tables {
  View<uint32_t> xs;  ///< Of table 1; distinct.
  uint32_t max_x;
  std::vector<View<Pair>> parents;  ///< Of each later table; at least one.
  const uint64_t* outputs;          ///< The last table's y.
  uint64_t max_output;
};

struct Compressed {
  /// For each table from 2 on, the sorted line points of the entries that lead to the last table. A line
  /// point pairs two values of x, or two positions in the parks before.
  std::vector<Parks> parks;
  /// Each y of the last table with its position in the last parks, sorted by both.
  std::vector<Keyed> outputs;
};

Compressed compress(Pipeline& pipeline, const Tables& tables, const ParkFormat& format);

/// A table before pruning.
struct Checksum {
  uint64_t entries;
  uint64_t sum_y;
  uint64_t xor_y;
};

struct Plot {
  std::array<Checksum, kTables> checksums;
  Compressed compressed;
};

Plot make_plot(Pipeline& pipeline, int k, const PlotId& id, const ParkFormat& format);

}  // namespace plot
