#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "warpfuzz/case.hpp"
#include "warpfuzz/device.hpp"

/// A sparse matrix is drawn as a shape, a pattern, bulk values and a few explicit entries, so it shrinks in
/// few steps whatever its size. `T` is `float` or `double`. Each generator describes what it made.
namespace warpfuzz {

/// Compressed sparse rows. Row r holds the entries from `offsets[r]` up to `offsets[r + 1]`, in strictly
/// ascending order of column. A stored value may be zero.
template <typename T>
struct CsrMatrix {
  uint32_t rows = 0;
  uint32_t cols = 0;
  std::vector<uint32_t> offsets = {0};
  std::vector<uint32_t> columns;
  std::vector<T> values;

  size_t entries() const { return columns.size(); }
};

struct SparseLimits {
  uint32_t min_rows = 0;
  uint32_t max_rows = 130;
  uint32_t min_cols = 0;
  uint32_t max_cols = 1 << 27;  ///< Columns cost the generator nothing, so some matrices are very wide.
  uint32_t max_entries = 600;
  uint64_t max_products = 2000;  ///< It limits the scalar multiplications in a product.
  FloatOptions values = {};
};

/// Draws a sparse matrix. The patterns are empty, diagonal, banded, block diagonal, single-entry rows, one
/// dense row, uniform, power-law row lengths, columns a stride apart (which collide in hash tables), and
/// cancelling pairs. Any of them may have empty rows, scattered or at the end. The matrix shrinks towards the
/// least shape, with no entries.
template <typename T>
CsrMatrix<T> draw_sparse_matrix(Case& c, std::string_view label, const SparseLimits& limits = {});

/// Draws a sparse matrix of a known shape, which need not be within `limits`.
template <typename T>
CsrMatrix<T> draw_sparse_matrix(Case& c, std::string_view label, uint32_t rows, uint32_t cols,
                                const SparseLimits& limits = {});

template <typename T>
struct SparseFactors {
  CsrMatrix<T> left;
  CsrMatrix<T> right;  ///< It has `left.cols` rows.
};

/// Draws the factors of a product. The limits on rows hold for both, and those on columns for the right one.
/// If the left one has cancelling pairs, the right one repeats its rows, so that the product's entries
/// cancel.
template <typename T>
SparseFactors<T> draw_sparse_factors(Case& c, std::string_view left_label, std::string_view right_label,
                                     const SparseLimits& limits = {});

/// A copy in device memory. Findings call its arrays `name.offsets`, `name.columns` and `name.values`.
template <typename T>
struct DeviceCsr {
  DeviceCsr(Case& c, std::string_view name, const CsrMatrix<T>& matrix)
      : rows(matrix.rows),
        cols(matrix.cols),
        offsets(c, std::string(name) + ".offsets", matrix.offsets),
        columns(c, std::string(name) + ".columns", matrix.columns),
        values(c, std::string(name) + ".values", matrix.values) {}
  /// Allocates room for a result, with its arrays unwritten.
  DeviceCsr(Case& c, std::string_view name, uint32_t row_count, uint32_t col_count, size_t entry_count)
      : rows(row_count),
        cols(col_count),
        offsets(c, std::string(name) + ".offsets", size_t{row_count} + 1),
        columns(c, std::string(name) + ".columns", entry_count),
        values(c, std::string(name) + ".values", entry_count) {}

  size_t entries() const { return columns.size(); }
  /// Counts as reading every element. The result is whatever the arrays hold, valid or not.
  CsrMatrix<T> download(Place place = Place::here()) const {
    return {rows, cols, offsets.download(place).values(), columns.download(place).values(),
            values.download(place).values()};
  }

  uint32_t rows;
  uint32_t cols;
  DeviceBuffer<uint32_t> offsets;
  DeviceBuffer<uint32_t> columns;
  DeviceBuffer<T> values;
};

}  // namespace warpfuzz
