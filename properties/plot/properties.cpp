#include <algorithm>
#include <bit>

#include "plot/planted.hpp"
#include "properties/plot/support.hpp"
#include "properties/shared.hpp"

namespace properties::plotting {
namespace {

using plot::Pipeline;
using warpfuzz::Case;
using warpfuzz::DeviceBuffer;
using warpfuzz::expect_equal;

uint64_t max_y(int k) { return (uint64_t{1} << (k + plot::kExtraBits)) - 1; }

void f1(Case& c) {
  const int k = c.integer("k", plot::kMinK, plot::kMaxK);
  const uint64_t xs = uint64_t{1} << k;
  const auto count = static_cast<uint32_t>(std::min<uint64_t>(draw_count(c, "count", 0, 1100), xs));
  const auto first_x = static_cast<uint32_t>(c.integer("first x", 0U, xs - std::max(count, 1U)));
  const plot::PlotId id = draw_plot_id(c);
  Pipeline pipeline(draw_layout(c, count));
  const auto table = plot::f1(pipeline, k, id, first_x, count);

  Rows expected;
  for (uint32_t x = first_x; const uint64_t y : oracle::f1(k, id, first_x, count)) {
    expected.push_back(row_of(plot::Entry{y, x, 0, {x, x}}));
    ++x;
  }
  expect_buckets(c, "table 1", expected, max_y(k), rows_of(table));
}

/// Drawn records, scattered.
struct Scattered {
  Scattered(Case& c, uint32_t max_count, BucketLimits limits)
      : records(draw_records(c, max_count)),
        input(c, "records", records.values),
        pipeline(draw_layout(c, view_of(input).size, limits)),
        table(plot::scatter(pipeline, view_of(input), records.max_key)) {
    c.classify("slices", table.slice_capacity > pipeline.layout().slice_capacity ? "overflowed" : "fitted");
  }

  Records records;
  DeviceBuffer<plot::Keyed> input;
  Pipeline pipeline;
  plot::Buckets<plot::Keyed> table;
};

void scatter(Case& c) {
  const Scattered in(c, 3000, kForOnePass);
  expect_buckets(c, "buckets", rows_of(in.records.values), in.records.max_key, rows_of(in.table));
}

/// Uploads a table and scatters each bucket straight back, so that all three streams are busy at once.
void transfers(Case& c) {
  Scattered in(c, 3000, kForFewPasses);
  const plot::RawBuckets copy = plot::write_table(
      in.pipeline, sizeof(plot::Keyed), in.records.max_key, [&](plot::Downloads& downloads) {
        plot::Uploads uploads(in.pipeline, in.table);
        for (uint32_t bucket = 0; bucket < in.table.buckets; ++bucket) {
          plot::enqueue_scatter(in.pipeline, uploads.acquire<plot::Keyed>(), downloads.acquire());
          uploads.release();
          uploads.refill();
          downloads.submit();
        }
      });
  expect_buckets(c, "buckets after a round trip", rows_of(in.records.values), in.records.max_key,
                 rows_of(plot::Buckets<plot::Keyed>{copy}));
}

void sort(Case& c) {
  // Beyond a few thousand records, CUB leaves its one-block kernel for others.
  const Scattered in(c, 8200, kForFewPasses);
  Rows expected = rows_of(in.records.values);
  std::ranges::sort(expected);
  if (c.boolean("stable", 0.25)) {
    const auto sorted = plot::stable_sort(in.pipeline, view_of(in.input), in.records.max_key);
    expect_rows(c, "stably sorted records", expected, rows_of(in.pipeline.fetch(sorted)));
    return;
  }
  const std::vector<plot::Keyed> sorted = in.pipeline.fetch(plot::sort(in.pipeline, in.table));
  warpfuzz::expect_true(c, "ascending keys", std::ranges::is_sorted(sorted, {}, &plot::Keyed::key));
  expect_rows_in_any_order(c, "sorted records", expected, rows_of(sorted));
}

void match(Case& c) {
  const std::vector<uint64_t> ys = draw_sorted_ys(c);
  std::vector<plot::Entry> entries(ys.size());
  for (size_t i = 0; i < ys.size(); ++i) entries[i].y = ys[i];
  const DeviceBuffer<plot::Entry> table(c, "table", entries);
  const Pipeline pipeline({.pair_capacity = draw_pair_capacity(c, view_of(table).size)});
  const std::vector<plot::Pair> pairs = pipeline.fetch(plot::match(pipeline, view_of(table)));
  c.classify("pairs", pairs.size());
  expect_rows_in_any_order(c, "matches", rows_of(oracle::matches(ys)), rows_of(pairs));
}

void fx(Case& c) {
  const int k = c.integer("k", plot::kMinK, plot::kMaxK);
  const int number = c.integer("table", 2, plot::kTables);
  const uint32_t parent_count = draw_count(c, "parents", 1, 100);
  const std::vector<plot::Entry> parents = draw_entries(c, k, number - 1, parent_count);
  const std::vector<oracle::Pair> pairs = draw_pairs(c, draw_count(c, "pairs", 0, 600), parent_count - 1);
  const DeviceBuffer<plot::Entry> previous(c, "previous table", parents);
  const DeviceBuffer<plot::Pair> device_pairs = upload(c, "pairs", pairs);
  Pipeline pipeline(draw_layout(c, view_of(device_pairs).size));
  const auto table = plot::fx(pipeline, k, number, previous.data(), view_of(device_pairs));

  const auto meta = [&](uint32_t i) {
    return oracle::Wide{parents[i].meta_high} << 64 | parents[i].meta_low;
  };
  Rows expected;
  for (const auto [left, right] : pairs) {
    const oracle::Entry entry = oracle::fx(k, number, parents[left].y, meta(left), meta(right));
    expected.push_back(row_of(plot::Entry{
        entry.y, static_cast<uint64_t>(entry.meta), static_cast<uint64_t>(entry.meta >> 64), {left, right}}));
  }
  expect_buckets(c, "next table", expected, max_y(k), rows_of(table));
}

/// A drawn table, of which some entries are marked.
struct MarkedTable {
  explicit MarkedTable(Case& c)
      : parent_count(draw_count(c, "parents", 1, 600)),
        entries(draw_pairs(c, draw_count(c, "entries", 0, 600), parent_count - 1)),
        has_marks(c.boolean("has marks", 0.8)),
        marks(has_marks ? draw_marks(c, entries.size()) : std::vector<bool>(entries.size(), true)),
        device_entries(upload(c, "entries", entries)),
        device_marks(c, "marks", has_marks ? packed(marks) : std::vector<uint32_t>()) {}

  uint32_t parent_count;
  std::vector<oracle::Pair> entries;
  bool has_marks;
  std::vector<bool> marks;
  DeviceBuffer<plot::Pair> device_entries;
  DeviceBuffer<uint32_t> device_marks;
};

void mark(Case& c) {
  const MarkedTable in(c);
  const Pipeline pipeline({});
  const auto marks =
      plot::mark_parents(pipeline, view_of(in.device_entries), in.device_marks.data(), in.parent_count);
  expect_equal(c, "marks", packed(oracle::mark_parents(in.entries, in.marks, in.parent_count)),
               pipeline.fetch(marks));
}

/// If it is pruned, it lacks the parents that no marked entry has.
std::vector<plot::Keyed> draw_lmap(Case& c, const MarkedTable& table,
                                   const std::vector<uint32_t>& new_indices) {
  const bool pruned = c.boolean("pruned");
  const std::vector<bool> needed = oracle::mark_parents(table.entries, table.marks, table.parent_count);
  std::vector<plot::Keyed> lmap;
  for (uint32_t i = 0; i < table.parent_count; ++i) {
    if (needed[i] || !pruned) lmap.push_back({i, new_indices[i]});
  }
  return lmap;
}

template <decltype(plot::make_line_points) MakeLinePoints>
void line_points(Case& c) {
  const MarkedTable in(c);
  const uint32_t max_parent = in.parent_count - 1;
  const uint32_t max_new = c.integer("greatest new index", 0U, UINT32_MAX);
  const auto new_indices = warpfuzz::draw_integers<uint32_t>(c, "new indices", in.parent_count, 0, max_new);
  const DeviceBuffer<plot::Keyed> lmap(c, "LMap", draw_lmap(c, in, new_indices));
  Pipeline pipeline(draw_layout(c, view_of(in.device_entries).size, kForFewPasses));
  const auto rmap = plot::make_rmap(pipeline, view_of(in.device_entries), in.device_marks.data(), max_parent);
  const auto points =
      MakeLinePoints(pipeline, rmap, plot::scatter(pipeline, view_of(lmap), max_parent), max_new);

  Rows expected_rmap;
  Rows expected_points;
  for (uint32_t i = 0; i < in.entries.size(); ++i) {
    if (!in.marks[i]) continue;
    const auto [left, right] = in.entries[i];
    expected_rmap.push_back(row_of(plot::RMapRecord{i, {left, right}}));
    expected_points.push_back({oracle::line_point(new_indices[left], new_indices[right]), i});
  }
  expect_buckets(c, "RMap", expected_rmap, max_parent, rows_of(rmap));
  expect_buckets(c, "line points", expected_points, oracle::line_point(max_new, max_new), rows_of(points));
}

void line_point_round_trip(Case& c) {
  std::vector<oracle::Pair> pairs = draw_pairs(c, draw_count(c, "pairs", 0, 300), UINT32_MAX);
  // Equal numbers share their line point with another pair.
  for (oracle::Pair& pair : pairs) pair.right ^= pair.left == pair.right ? 1 : 0;
  const DeviceBuffer<plot::Pair> device_pairs = upload(c, "pairs", pairs);
  const Pipeline pipeline({});
  const auto points = plot::pair_up(pipeline, view_of(device_pairs));
  const std::vector<plot::Pair> back = pipeline.fetch(plot::split(pipeline, points.view()));

  std::vector<uint64_t> expected_points;
  Rows ordered;
  for (const auto [a, b] : pairs) {
    expected_points.push_back(oracle::line_point(a, b));
    ordered.push_back({std::min(a, b), std::max(a, b)});
  }
  expect_equal(c, "line points", expected_points, pipeline.fetch(points));
  expect_rows(c, "pairs after a round trip", ordered, rows_of(back));
}

void parks(Case& c) {
  Records records = draw_records(c, 4200);
  std::ranges::stable_sort(records.values, {}, &plot::Keyed::key);
  std::vector<uint64_t> keys(records.values.size());
  std::ranges::transform(records.values, keys.begin(), &plot::Keyed::key);
  const plot::ParkFormat format =
      draw_park_format(c, static_cast<int>(std::bit_width(records.max_key / (keys.size() + 1))));
  const DeviceBuffer<plot::Keyed> sorted(c, "sorted", records.values);
  const plot::Parks actual = plot::write_parks(Pipeline({}), view_of(sorted), format);

  const oracle::Parks expected = oracle::write_parks(keys, for_oracle(format));
  c.classify("parks", expected.overruns == 0 ? "fitted" : "overran");
  expect_parks(c, "parks", expected, actual);
  if (expected.overruns != 0 || actual.bytes != expected.bytes) return;
  expect_equal(c, "keys read back", keys, oracle::read_parks(actual.bytes, keys.size(), for_oracle(format)));
}

/// Atomics put records in an order that depends on the schedule, the device and the layout. None may show.
void same_result(Case& c) {
  constexpr uint64_t kMaxOutput = 4095;
  const oracle::Tables tables = draw_tables(c, kMaxOutput);
  const plot::ParkFormat format = draw_park_format(c, 8);
  const DeviceBuffer<uint32_t> xs(c, "x", tables.xs);
  const DeviceBuffer<uint64_t> outputs(c, "outputs", tables.outputs);
  plot::Tables views = {view_of(xs), std::ranges::max(tables.xs), {}, outputs.data(), kMaxOutput};
  std::vector<DeviceBuffer<plot::Pair>> parents;
  for (const auto& table : tables.parents)
    views.parents.push_back(view_of(parents.emplace_back(upload(c, "parents", table))));

  Pipeline first(draw_layout(c, views.xs.size, kForManySorts));
  Pipeline second(draw_layout(c, views.xs.size, kForManySorts));
  const plot::Compressed result = plot::compress(first, views, format);
  expect_compressed(c, "the first run", oracle::compress(tables, for_oracle(format)), result);
  expect_compressed(c, "the second run", result, plot::compress(second, views, format));
}

Rows checksum_rows(const auto& checksums) {
  Rows rows;
  for (const auto& table : checksums) rows.push_back({table.entries, table.sum_y, table.xor_y});
  return rows;
}

void seven_tables(Case& c) {
  const int k = draw_plot_k(c);
  const plot::PlotId id = draw_plot_id(c);
  const plot::ParkFormat format = draw_park_format(c, k);
  plot::Layout layout = draw_layout(c, 1U << k, kForManySorts);
  layout.pair_capacity = draw_pair_capacity(c, 1U << k);
  Pipeline pipeline(layout);
  const plot::Plot actual = plot::make_plot(pipeline, k, id, format);

  const oracle::Tables tables = oracle::propagate(k, id);
  c.classify("entries of table 7", tables.outputs.size());
  expect_rows(c, "count, sum and xor of y", checksum_rows(tables.checksums), checksum_rows(actual.checksums));
  expect_compressed(c, "the plot", oracle::compress(tables, for_oracle(format)), actual.compressed);
}

WARPFUZZ_REGISTER {
  add_target("f1", f1);
  add_target("scatter", scatter);
  add_target("transfers", transfers);
  add_target("sort", sort);
  add_target("match", match);
  add_target("fx", fx);
  add_target("mark", mark);
  add_target("line_points", line_points<plot::make_line_points>);
  add_target("line_point_round_trip", line_point_round_trip);
  add_target("parks", parks);
  add_target("same_result", same_result, every_device_model());
  add_target("seven_tables", seven_tables);

  add_target("line_points+early-refill", line_points<plot::early_refill::make_line_points>);
}

}  // namespace
}  // namespace properties::plotting
