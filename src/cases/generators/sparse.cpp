#include "warpfuzz/sparse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <span>

#include "cases/generators/given_values.hpp"
#include "cases/generators/outliers.hpp"
#include "cases/generators/sparse_patterns.hpp"
#include "support/strings.hpp"
#include "warpfuzz/bulk.hpp"
#include "warpfuzz/dimensions.hpp"

namespace warpfuzz {
namespace {

struct Request {
  std::string_view label;
  SparseLimits limits;
  std::optional<uint32_t> rows;  ///< The rows and the columns are each drawn if they are absent.
  std::optional<uint32_t> cols;
  bool repeat_rows = false;  ///< Rows 2j and 2j + 1 are equal.
  /// For a right factor, these are the columns of the left one's entries. Each names a row that the product
  /// uses.
  std::span<const uint32_t> used_rows;
};

template <typename T>
struct Drawn {
  CsrMatrix<T> matrix;
  std::string_view pattern;
  bool cancelling = false;
  std::vector<std::pair<uint32_t, uint32_t>> explicit_entries;  ///< Each is a row and a column.
};

/// Row r of the result is the first `max_length` entries of row `r / repeats`.
template <typename T>
CsrMatrix<T> copy_rows(const CsrMatrix<T>& from, uint32_t rows, uint32_t repeats, uint32_t max_length) {
  CsrMatrix<T> to = {rows, from.cols};
  for (uint32_t row = 0; row < rows; ++row) {
    const uint32_t begin = from.offsets[row / repeats];
    const uint32_t end = begin + std::min(from.offsets[row / repeats + 1] - begin, max_length);
    to.columns.insert(to.columns.end(), from.columns.begin() + begin, from.columns.begin() + end);
    to.values.insert(to.values.end(), from.values.begin() + begin, from.values.begin() + end);
    to.offsets.push_back(to.columns.size());
  }
  return to;
}

template <typename T>
Drawn<T> draw_patterned(Case& c, uint32_t rows, uint32_t cols, const Request& request) {
  const uint32_t repeats = request.repeat_rows ? 2 : 1;
  const uint32_t distinct_rows = rows - rows / 2 * (repeats - 1);
  SparsePattern pattern = draw_sparse_pattern(c, distinct_rows, cols, request.limits.max_entries / repeats);
  CsrMatrix<T> matrix = {distinct_rows, cols, std::move(pattern.offsets), std::move(pattern.columns)};
  if (matrix.entries() > 0)
    matrix.values = draw_floats<T>(c, "values", matrix.entries(), request.limits.values);
  const bool cancelling = pattern.cancelling && request.limits.values.negative;
  // Subtracting from zero never makes a negative zero, which the options may forbid.
  for (size_t i = 1; cancelling && i < matrix.entries(); i += 2) matrix.values[i] = 0 - matrix.values[i - 1];
  if (request.repeat_rows) matrix = copy_rows(matrix, rows, repeats, cols);
  return {std::move(matrix), pattern.name, cancelling};
}

/// Replaces the entry at that place, or adds one if there is room.
template <typename T>
void set_entry(CsrMatrix<T>& matrix, uint32_t row, uint32_t column, T value, uint32_t max_entries) {
  const auto row_end = matrix.columns.begin() + matrix.offsets[row + 1];
  const auto place = std::lower_bound(matrix.columns.begin() + matrix.offsets[row], row_end, column);
  const auto value_place = matrix.values.begin() + (place - matrix.columns.begin());
  if (place != row_end && *place == column) {
    *value_place = value;
  } else if (matrix.entries() < max_entries) {
    matrix.values.insert(value_place, value);
    matrix.columns.insert(place, column);
    for (size_t later = row + 1; later < matrix.offsets.size(); ++later) ++matrix.offsets[later];
  }
}

template <typename T>
void draw_explicit_entries(Case& c, Drawn<T>& drawn, const SparseLimits& limits) {
  CsrMatrix<T>& matrix = drawn.matrix;
  if (matrix.rows == 0 || matrix.cols == 0) return;
  for (Collection entries(c, "entry", 0, 16, 1); entries.more();) {
    const uint32_t row = c.integer("row", 0U, matrix.rows - 1);
    const uint32_t column = c.integer("column", 0U, matrix.cols - 1);
    set_entry(matrix, row, column, c.real<T>("value", limits.values), limits.max_entries);
    drawn.explicit_entries.emplace_back(row, column);
  }
}

/// The greatest length that rows may keep if a product is to stay within its limit.
uint32_t affordable_length(const std::vector<uint32_t>& offsets, const Request& request) {
  const auto is_affordable = [&](uint32_t length) {
    uint64_t products = 0;
    for (const uint32_t row : request.used_rows)
      products += std::min(offsets[row + 1] - offsets[row], length);
    return products <= request.limits.max_products;
  };
  if (is_affordable(UINT32_MAX)) return UINT32_MAX;
  uint32_t length = 0;
  for (uint32_t bit = 1U << 31; bit != 0; bit /= 2) length += is_affordable(length + bit) ? bit : 0;
  return length;
}

/// The longest row and the empty ones decide which path a sparse kernel takes.
std::string describe_rows(const std::vector<uint32_t>& offsets) {
  size_t longest = 0;
  size_t empty = 0;
  const auto length = [&](size_t row) { return offsets[row + 1] - offsets[row]; };
  for (size_t row = 0; row + 1 < offsets.size(); ++row) {
    if (length(row) > length(longest)) longest = row;
    empty += length(row) == 0 ? 1 : 0;
  }
  return fmt::format("its longest row is {}, with {}{}", longest, length(longest),
                     empty == 0 ? "" : fmt::format(", and it has {}", counted(empty, "empty row")));
}

template <typename T>
std::string describe(std::string_view label, const Drawn<T>& drawn) {
  constexpr size_t kListed = 8;
  const CsrMatrix<T>& matrix = drawn.matrix;
  std::string text = fmt::format("{} is {} x {} with {} {}", label, matrix.rows, matrix.cols,
                                 matrix.entries(), matrix.entries() == 1 ? "entry" : "entries");
  const bool is_short = matrix.entries() <= kListed;
  std::set<size_t> shown;
  while (shown.size() < (is_short ? matrix.entries() : 3)) shown.insert(shown.size());
  if (!is_short) {
    text += fmt::format(", {}", drawn.pattern);
    for (const auto& [row, column] : drawn.explicit_entries) {
      const auto end = matrix.columns.begin() + matrix.offsets[row + 1];
      const auto found = std::find(matrix.columns.begin() + matrix.offsets[row], end, column);
      if (found != end) shown.insert(found - matrix.columns.begin());
    }
    shown.merge(unlike_those_shown(matrix.values, shown));
  }
  for (size_t row = 0; const size_t i : shown) {
    while (matrix.offsets[row + 1] <= i) ++row;
    text += fmt::format("{} ({}, {}) = {}",
                        i == 0                  ? ":"
                        : shown.contains(i - 1) ? ","
                                                : ", ...,",
                        row, matrix.columns[i], to_text(matrix.values[i]));
  }
  if (is_short) return text;
  return fmt::format("{}{}; {}", text, shown.contains(matrix.entries() - 1) ? "" : ", ...",
                     describe_rows(matrix.offsets));
}

template <typename T>
void digest_matrix(Case& c, const CsrMatrix<T>& matrix) {
  c.digest(&matrix.cols, sizeof matrix.cols);
  c.digest(matrix.offsets.data(), matrix.offsets.size() * sizeof(uint32_t));
  c.digest(matrix.columns.data(), matrix.columns.size() * sizeof(uint32_t));
  c.digest(matrix.values.data(), matrix.values.size() * sizeof(T));
}

template <typename T>
Drawn<T> draw_quietly(Case& c, const Request& request) {
  const SparseLimits& limits = request.limits;
  const Span span(c, request.label, Span::Voice::Quiet);
  const uint32_t rows =
      request.rows ? *request.rows : draw_dimension(c, "rows", limits.min_rows, limits.max_rows);
  const uint32_t cols =
      request.cols ? *request.cols : draw_dimension(c, "cols", limits.min_cols, limits.max_cols);
  Drawn<T> drawn = draw_patterned<T>(c, rows, cols, request);
  draw_explicit_entries(c, drawn, limits);
  const uint32_t length = affordable_length(drawn.matrix.offsets, request);
  if (length < cols) drawn.matrix = copy_rows(drawn.matrix, rows, 1, length);
  return drawn;
}

/// Makes a matrix from given data, or else draws one. All the public generators go through here.
template <typename T>
Drawn<T> draw(Case& c, const Request& request) {
  std::optional<CsrMatrix<T>> given =
      given_sparse_matrix<T>(c, request.label, request.limits, request.rows, request.cols);
  Drawn<T> drawn = given ? Drawn<T>{std::move(*given), "as given"} : draw_quietly<T>(c, request);
  digest_matrix(c, drawn.matrix);
  if (c.describing()) c.note(describe(request.label, drawn));
  if (c.describing()) record_sparse_matrix(c, request.label, drawn.matrix);
  return drawn;
}

}  // namespace

template <typename T>
CsrMatrix<T> draw_sparse_matrix(Case& c, std::string_view label, const SparseLimits& limits) {
  return draw<T>(c, {.label = label, .limits = limits}).matrix;
}

template <typename T>
CsrMatrix<T> draw_sparse_matrix(Case& c, std::string_view label, uint32_t rows, uint32_t cols,
                                const SparseLimits& limits) {
  return draw<T>(c, {.label = label, .limits = limits, .rows = rows, .cols = cols}).matrix;
}

template <typename T>
SparseFactors<T> draw_sparse_factors(Case& c, std::string_view left_label, std::string_view right_label,
                                     const SparseLimits& limits) {
  Request first = {.label = left_label, .limits = limits};
  first.limits.min_cols = limits.min_rows;
  first.limits.max_cols = limits.max_rows;
  Drawn<T> left = draw<T>(c, first);

  Request second = {
      .label = right_label, .limits = limits, .rows = left.matrix.cols, .repeat_rows = left.cancelling};
  second.used_rows = left.matrix.columns;
  Drawn<T> right = draw<T>(c, second);
  return {std::move(left.matrix), std::move(right.matrix)};
}

#define WARPFUZZ_INSTANTIATE(T)                                                            \
  template CsrMatrix<T> draw_sparse_matrix(Case&, std::string_view, const SparseLimits&);  \
  template CsrMatrix<T> draw_sparse_matrix(Case&, std::string_view, uint32_t, uint32_t,    \
                                           const SparseLimits&);                           \
  template SparseFactors<T> draw_sparse_factors(Case&, std::string_view, std::string_view, \
                                                const SparseLimits&)
WARPFUZZ_INSTANTIATE(float);
WARPFUZZ_INSTANTIATE(double);
#undef WARPFUZZ_INSTANTIATE

}  // namespace warpfuzz
