#pragma once

#include <string>

#include "properties/plot/generators.hpp"

/// Takes inputs to the kernels, and holds their results against the reference.
namespace properties::plotting {

/// Registers `plot.NAME`. A `plot::Error` ends its case as a failed CUDA call does.
void add_target(const std::string& name, void (*property)(warpfuzz::Case&),
                std::vector<std::string> devices = {});

template <class T>
plot::View<T> view_of(const warpfuzz::DeviceBuffer<T>& buffer) {
  return {buffer.data(), static_cast<uint32_t>(buffer.size())};
}

warpfuzz::DeviceBuffer<plot::Pair> upload(warpfuzz::Case& c, std::string_view name,
                                          const std::vector<oracle::Pair>& pairs);
/// The words that the kernels keep marks in.
std::vector<uint32_t> packed(const std::vector<bool>& marks);

inline oracle::ParkFormat for_oracle(const plot::ParkFormat& format) {
  return {format.entries, format.stub_bits, format.delta_bytes};
}

/// A record's fields, for comparing.
using Row = std::array<uint64_t, 4>;
using Rows = std::vector<Row>;

inline Row row_of(const plot::Entry& e) {
  return {e.y, e.meta_high, e.meta_low, uint64_t{e.parents.left} << 32 | e.parents.right};
}
inline Row row_of(const plot::Keyed& record) { return {record.key, record.value}; }
inline Row row_of(const oracle::Keyed& record) { return {record.key, record.value}; }
inline Row row_of(const plot::Pair& pair) { return {pair.left, pair.right}; }
inline Row row_of(const oracle::Pair& pair) { return {pair.left, pair.right}; }
inline Row row_of(const plot::RMapRecord& r) {
  return {std::max(r.parents.left, r.parents.right), r.index, r.parents.left, r.parents.right};
}

template <class Record>
Rows rows_of(const std::vector<Record>& records) {
  Rows rows;
  rows.reserve(records.size());
  for (const Record& record : records) rows.push_back(row_of(record));
  return rows;
}

template <class Record>
std::vector<Rows> rows_of(const plot::Buckets<Record>& table) {
  std::vector<Rows> buckets(table.buckets);
  for (uint32_t b = 0; b < table.buckets; ++b) buckets[b] = rows_of(table.records(b));
  return buckets;
}

using warpfuzz::Place;

bool expect_rows(warpfuzz::Case& c, std::string_view label, const Rows& expected, const Rows& actual,
                 Place place = Place::here());
bool expect_rows_in_any_order(warpfuzz::Case& c, std::string_view label, Rows expected, Rows actual,
                              Place place = Place::here());
/// Each row is in the bucket of its first field, where the buckets cut [0, `max_key`] into equal ranges.
void expect_buckets(warpfuzz::Case& c, std::string_view label, const Rows& expected, uint64_t max_key,
                    const std::vector<Rows>& actual, Place place = Place::here());

/// `Expected` is the reference's type or the kernels'.
template <class Expected>
void expect_parks(warpfuzz::Case& c, const std::string& label, const Expected& expected,
                  const plot::Parks& actual, Place place = Place::here()) {
  warpfuzz::expect_equal(c, "entries of " + label, expected.entries, actual.entries, place);
  warpfuzz::expect_equal(c, "overruns of " + label, expected.overruns, actual.overruns, place);
  warpfuzz::expect_equal(c, "bytes of " + label, expected.bytes, actual.bytes, place);
}

template <class Expected>
void expect_compressed(warpfuzz::Case& c, const std::string& label, const Expected& expected,
                       const plot::Compressed& actual, Place place = Place::here()) {
  if (!warpfuzz::expect_equal(c, "tables of " + label, expected.parks.size(), actual.parks.size(), place))
    return;
  for (size_t i = 0; i < actual.parks.size(); ++i)
    expect_parks(c, label, expected.parks[i], actual.parks[i], place);
  expect_rows(c, "outputs of " + label, rows_of(expected.outputs), rows_of(actual.outputs), place);
}

}  // namespace properties::plotting
