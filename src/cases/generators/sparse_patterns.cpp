#include "cases/generators/sparse_patterns.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "cases/recorder.hpp"
#include "warpfuzz/dimensions.hpp"

namespace warpfuzz {
namespace {

/// The shape and the number of entries that a pattern may fill. None of the three is zero.
struct Room {
  uint64_t rows;
  uint64_t cols;
  uint64_t entries;

  /// The longest that every row can be.
  uint64_t even_length() const { return std::clamp<uint64_t>(entries / rows, 1, cols); }
};

using Columns = std::vector<uint32_t>;
/// Gives a row's columns in ascending order. It is called for each row in turn.
using RowMaker = std::function<void(uint64_t row, Columns& columns)>;

void add_run(Columns& columns, uint64_t first, uint64_t end, uint64_t step = 1) {
  for (uint64_t column = first; column < end; column += step) columns.push_back(column);
}

/// Picks `count` distinct columns at random. Sorted draws with repeats become distinct once each has its rank
/// added.
void scatter(Columns& columns, Rng& rng, uint64_t count, uint64_t cols) {
  for (uint64_t i = 0; i < count; ++i) columns.push_back(rng.below(cols - count + 1));
  std::sort(columns.begin(), columns.end());
  for (uint32_t i = 0; i < count; ++i) columns[i] += i;
}

/// Draws from [0, count), each value with a chance in proportion to about 1 / (value + 1).
uint64_t zipf(Rng& rng, uint64_t count) { return rng.below(count >> rng.below(std::bit_width(count))); }

/// Deals a drawn number of entries to the rows that `pick_row` names, and scatters each row's share.
RowMaker dealt(Case& c, const Room& room, const std::function<uint64_t(Rng&)>& pick_row) {
  const auto most = static_cast<int64_t>(std::min(room.entries, room.rows * room.cols));
  const int64_t entries = c.integer("entries", 1, most, [&](Rng& rng) {
    return rng.chance(0.5) ? rng.between(1, most) : static_cast<int64_t>(room.rows) * rng.between(1, 4);
  });
  Rng rng(c.seed("seed"));
  std::vector<uint32_t> lengths(room.rows);
  for (int64_t i = 0; i < entries; ++i) ++lengths[pick_row(rng)];
  return [room, rng, lengths = std::move(lengths)](uint64_t row, Columns& columns) mutable {
    scatter(columns, rng, std::min<uint64_t>(lengths[row], room.cols), room.cols);
  };
}

RowMaker empty(Case& /*c*/, const Room& /*room*/) { return {}; }

RowMaker diagonal(Case& /*c*/, const Room& room) {
  return [=](uint64_t row, Columns& columns) { add_run(columns, row, std::min(row + 1, room.cols)); };
}

RowMaker banded(Case& c, const Room& room) {
  const uint64_t width = draw_dimension(c, "width", 1, room.even_length());
  return [=](uint64_t row, Columns& columns) {
    add_run(columns, row - std::min(row, (width - 1) / 2), std::min(row + width / 2 + 1, room.cols));
  };
}

RowMaker blocks(Case& c, const Room& room) {
  const uint64_t size = draw_dimension(c, "block size", 1, room.even_length());
  return [=](uint64_t row, Columns& columns) {
    const uint64_t first = row / size * size;
    add_run(columns, first, std::min(first + size, room.cols));
  };
}

RowMaker single_entries(Case& c, const Room& room) {
  return [room, rng = Rng(c.seed("seed"))](uint64_t /*row*/, Columns& columns) mutable {
    columns.push_back(rng.below(room.cols));
  };
}

/// Makes one row as dense as the room allows, after each other row has got one entry.
RowMaker one_dense_row(Case& c, const Room& room) {
  const uint64_t dense_row = c.integer("dense row", 0U, room.rows - 1);
  const uint64_t length = std::min(room.cols, room.entries - std::min(room.entries, room.rows) + 1);
  return [=, rng = Rng(c.seed("seed"))](uint64_t row, Columns& columns) mutable {
    scatter(columns, rng, row == dense_row ? length : 1, room.cols);
  };
}

RowMaker uniform(Case& c, const Room& room) {
  return dealt(c, room, [&](Rng& rng) { return rng.below(room.rows); });
}

RowMaker power_law(Case& c, const Room& room) {
  const uint64_t longest = c.integer("longest row", 0U, room.rows - 1);
  return dealt(c, room, [&](Rng& rng) { return (longest + zipf(rng, room.rows)) % room.rows; });
}

/// All columns are multiples of one stride. They collide in a table that hashes modulo any of its divisors,
/// so strides are powers of two, their neighbours, and products of small numbers.
RowMaker strided(Case& c, const Room& room) {
  const auto widest = static_cast<int64_t>(std::max<uint64_t>(room.cols / 2, 1));
  const auto stride = static_cast<uint64_t>(c.integer("stride", 1, widest, [&](Rng& rng) {
    const int64_t power = int64_t{1} << rng.below(std::bit_width(static_cast<uint64_t>(widest)));
    const int64_t factor = rng.between(1, 16);
    return std::array{power, power + rng.between(-1, 1), factor * rng.between(1, 64)}[rng.below(3)];
  }));
  const uint64_t multiples = (room.cols - 1) / stride + 1;
  const uint64_t length = draw_dimension(c, "row length", 1, std::min(room.even_length(), multiples));
  return [=, rng = Rng(c.seed("seed"))](uint64_t /*row*/, Columns& columns) mutable {
    const uint64_t first = rng.below(std::min(multiples - length, 4 * length) + 1);
    add_run(columns, first * stride, (first + length) * stride, stride);
  };
}

RowMaker cancelling_pairs(Case& c, const Room& room) {
  if (room.cols < 2 || room.entries < 2) return {};
  return [pairs = uniform(c, {room.rows, room.cols / 2, room.entries / 2})](uint64_t row, Columns& columns) {
    Columns halves;
    pairs(row, halves);
    for (const uint64_t half : halves) add_run(columns, 2 * half, 2 * half + 2);
  };
}

struct PatternKind {
  std::string_view name;
  RowMaker (*draw)(Case&, const Room&);
};

// Patterns that draw more come later, so that an earlier pattern is always a simpler case.
constexpr auto kKinds = std::to_array<PatternKind>({{"empty", empty},
                                                    {"diagonal", diagonal},
                                                    {"banded", banded},
                                                    {"block diagonal", blocks},
                                                    {"single-entry rows", single_entries},
                                                    {"one dense row", one_dense_row},
                                                    {"uniform", uniform},
                                                    {"cancelling pairs", cancelling_pairs},
                                                    {"power-law", power_law},
                                                    {"strided", strided}});

const PatternKind& draw_kind(Case& c) {
  std::array<std::string_view, kKinds.size()> names;
  std::ranges::transform(kKinds, names.begin(), &PatternKind::name);
  return kKinds.at(c.recorder().draw_named("pattern", names));
}

/// Which rows are left empty, whatever the pattern.
class Gaps {
 public:
  Gaps(Case& c, uint32_t rows)
      : eighths_(c.integer("empty eighths", 0, 7, [](Rng& rng) { return seldom(rng, 7); })),
        end_(rows - c.integer("trailing empty rows", 0, rows - 1, [](Rng& rng) { return seldom(rng, 4); })) {}

  bool holds(uint32_t row) const { return row >= end_ || Rng(row).between(0, 7) < eighths_; }

 private:
  static int64_t seldom(Rng& rng, int64_t most) { return rng.chance(0.2) ? rng.between(1, most) : 0; }

  int64_t eighths_;
  int64_t end_;
};

void fill_rows(SparsePattern& pattern, const Room& room, const RowMaker& make_row, const Gaps& gaps) {
  Columns columns;
  for (uint32_t row = 0; row < room.rows; ++row) {
    columns.clear();
    make_row(row, columns);
    if (!gaps.holds(row) && pattern.columns.size() + columns.size() <= room.entries) {
      pattern.columns.insert(pattern.columns.end(), columns.begin(), columns.end());
    }
    pattern.offsets.push_back(pattern.columns.size());
  }
}

}  // namespace

SparsePattern draw_sparse_pattern(Case& c, uint32_t rows, uint32_t cols, uint32_t max_entries) {
  const Room room = {rows, cols, max_entries};
  const PatternKind& kind = rows == 0 || cols == 0 || max_entries == 0 ? kKinds[0] : draw_kind(c);
  SparsePattern pattern;
  pattern.name = kind.name;
  pattern.cancelling = kind.draw == cancelling_pairs;
  if (const RowMaker make_row = kind.draw(c, room)) fill_rows(pattern, room, make_row, Gaps(c, rows));
  pattern.offsets.resize(size_t{rows} + 1);
  return pattern;
}

}  // namespace warpfuzz
