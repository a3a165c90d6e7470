#include <gmpxx.h>

#include <atomic>
#include <functional>

#include "oracles/plot/parallel.hpp"
#include "oracles/plot/plot.hpp"

namespace oracles::plot {
namespace {

constexpr size_t kOverrunLength = 0xffff;
constexpr unsigned kMoreDigits = 128;

/// Where the parts of a park start.
struct Offsets {
  explicit Offsets(const ParkFormat& format)
      : length(8 + ((format.entries - 1) * format.stub_bits + 7) / 8),
        high_parts(length + 2),
        end(high_parts + format.delta_bytes) {}

  size_t length;
  size_t high_parts;
  size_t end;
};

void append_leb128(uint64_t value, std::vector<uint8_t>& bytes) {
  for (; value >= kMoreDigits; value /= kMoreDigits) bytes.push_back(value % kMoreDigits + kMoreDigits);
  bytes.push_back(static_cast<uint8_t>(value));
}

uint64_t read_leb128(BitReader& reader) {
  const auto byte = static_cast<uint64_t>(reader.read(8));
  return byte < kMoreDigits ? byte : byte - kMoreDigits + kMoreDigits * read_leb128(reader);
}

/// Whether the high parts fit.
bool write_park(std::span<const uint64_t> keys, const ParkFormat& format, std::span<uint8_t> park) {
  BitWriter writer(park);
  writer.write(keys[0], 64);
  std::vector<uint8_t> high_parts;
  for (size_t i = 1; i < keys.size(); ++i) {
    writer.write(keys[i] - keys[i - 1], format.stub_bits);
    append_leb128((keys[i] - keys[i - 1]) >> format.stub_bits, high_parts);
  }
  const Offsets offsets(format);
  const bool fits = high_parts.size() <= format.delta_bytes;
  const size_t length = fits ? high_parts.size() : kOverrunLength;
  park[offsets.length] = length % 256;
  park[offsets.length + 1] = length / 256;
  if (fits) std::ranges::copy(high_parts, park.subspan(offsets.high_parts).begin());
  return fits;
}

/// The marked entries' line points, each with the entry's index, sorted.
std::vector<Keyed> sorted_line_points(const std::vector<Pair>& entries, const std::vector<bool>& marks,
                                      const std::vector<uint32_t>& new_indices) {
  std::vector<Keyed> points;
  points.reserve(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) {
    if (marks[i]) points.push_back({.value = i});
  }
  for_ranges(points.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) {
      const Pair parents = entries[points[i].value];
      points[i].key = line_point(new_indices[parents.left], new_indices[parents.right]);
    }
  });
  sort_in_parallel(points, std::less{});
  return points;
}

std::vector<std::vector<bool>> mark_survivors(const std::vector<std::vector<Pair>>& parents) {
  std::vector<std::vector<bool>> marks(parents.size());
  marks.back().assign(parents.back().size(), true);
  for (size_t i = marks.size() - 1; i != 0; --i) {
    marks[i - 1] = mark_parents(parents[i], marks[i], parents[i - 1].size());
  }
  return marks;
}

}  // namespace

std::vector<bool> mark_parents(std::span<const Pair> entries, const std::vector<bool>& marks,
                               size_t parent_count) {
  std::vector<bool> parent_marks(parent_count);
  for (size_t i = 0; i < entries.size(); ++i) {
    if (marks[i]) parent_marks[entries[i].left] = parent_marks[entries[i].right] = true;
  }
  return parent_marks;
}

uint64_t line_point(uint32_t a, uint32_t b) {
  // Kept, since allocating it would cost more than the arithmetic.
  thread_local mpz_class point;
  point = std::max(a, b);
  point *= int64_t{std::max(a, b)} - 1;
  point /= 2;
  point += std::min(a, b);
  return point.get_ui();
}

Pair split(uint64_t line_point) {
  const mpz_class point = line_point;
  const mpz_class greater = (1 + sqrt(8 * point + 1)) / 2;
  const mpz_class lesser = point - greater * (greater - 1) / 2;
  return {static_cast<uint32_t>(lesser.get_ui()), static_cast<uint32_t>(greater.get_ui())};
}

Parks write_parks(std::span<const uint64_t> sorted, const ParkFormat& format) {
  const size_t park_bytes = Offsets(format).end;
  const auto parks_before = [&](size_t key) { return (key + format.entries - 1) / format.entries; };
  std::vector<uint8_t> bytes(parks_before(sorted.size()) * park_bytes);
  std::atomic<size_t> overruns = 0;
  for_ranges(sorted.size(), [&](size_t begin, size_t end) {
    for (size_t park = parks_before(begin); park < parks_before(end); ++park) {
      const std::span<const uint64_t> rest = sorted.subspan(park * format.entries);
      const std::span<uint8_t> out = std::span(bytes).subspan(park * park_bytes, park_bytes);
      if (!write_park(rest.first(std::min(rest.size(), format.entries)), format, out)) ++overruns;
    }
  });
  return {sorted.size(), overruns, std::move(bytes)};
}

std::vector<uint64_t> read_parks(std::span<const uint8_t> bytes, size_t entries, const ParkFormat& format) {
  const Offsets offsets(format);
  std::vector<uint64_t> keys;
  for (; keys.size() < entries; bytes = bytes.subspan(offsets.end)) {
    BitReader stubs(bytes);
    BitReader high_parts(bytes.subspan(offsets.high_parts));
    keys.push_back(static_cast<uint64_t>(stubs.read(64)));
    while (keys.size() < entries && keys.size() % format.entries != 0) {
      const auto stub = static_cast<uint64_t>(stubs.read(format.stub_bits));
      keys.push_back(keys.back() + stub + (read_leb128(high_parts) << format.stub_bits));
    }
  }
  return keys;
}

Compressed compress(const Tables& tables, const ParkFormat& format) {
  const std::vector<std::vector<bool>> marks = mark_survivors(tables.parents);
  Compressed compressed;
  std::vector<uint32_t> new_indices = tables.xs;
  for (size_t i = 0; i < tables.parents.size(); ++i) {
    const std::vector<Keyed> points = sorted_line_points(tables.parents[i], marks[i], new_indices);
    std::vector<uint64_t> keys(points.size());
    new_indices.resize(tables.parents[i].size());
    for_ranges(points.size(), [&](size_t begin, size_t end) {
      for (size_t position = begin; position < end; ++position) {
        keys[position] = points[position].key;
        new_indices[points[position].value] = static_cast<uint32_t>(position);
      }
    });
    compressed.parks.push_back(write_parks(keys, format));
  }
  compressed.outputs.reserve(tables.outputs.size());
  for (size_t i = 0; i < tables.outputs.size(); ++i)
    compressed.outputs.push_back({tables.outputs[i], new_indices[i]});
  sort_in_parallel(compressed.outputs, std::less{});
  return compressed;
}

}  // namespace oracles::plot
