#include "properties/dense/large.hpp"

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>

namespace properties {
namespace {

using warpfuzz::MatrixShape;

/// A prime, so that an offset which wraps at a power of two finds other values.
constexpr int64_t kPeriod = 13;
/// Of the lines that the oracle works through, and of the count of results.
constexpr int64_t kMaxLineLength = int64_t{1} << 20;
constexpr int64_t kMaxLines = int64_t{1} << 26;
constexpr int64_t kMaxPadding = 128;

}  // namespace

MatrixShape draw_large_shape(warpfuzz::Case& c, std::string_view label, int64_t max_elements, Repeat repeat) {
  const bool by_rows = repeat == Repeat::Rows;
  MatrixShape shape;
  {
    const warpfuzz::Span quiet(c, label, warpfuzz::Span::Voice::Quiet);
    const int64_t max_cols = std::clamp<int64_t>(max_elements, 1, by_rows ? kMaxLineLength : kMaxLines);
    shape.cols = c.integer("cols", 1, max_cols, [&](warpfuzz::Rng& rng) {
      return static_cast<int64_t>(std::pow(static_cast<double>(max_cols), rng.unit()));
    });
    shape.stride = c.integer("stride", shape.cols, shape.cols + kMaxPadding, [&](warpfuzz::Rng& rng) {
      return shape.cols + (rng.chance(0.5) ? 0 : rng.between(1, kMaxPadding));
    });
    const int64_t max_rows =
        std::clamp<int64_t>(max_elements / shape.stride, 1, by_rows ? kMaxLines : kMaxLineLength);
    shape.rows = c.integer("rows", 1, max_rows,
                           [&](warpfuzz::Rng& rng) { return rng.between(max_rows / 4, max_rows); });
  }
  c.note(label, " is ", shape.rows, " x ", shape.cols, " with a stride of ", shape.stride);
  return shape;
}

MatrixShape tile_of(warpfuzz::Case& c, const MatrixShape& shape, Repeat repeat) {
  if (c.large_bytes() == 0 || repeat == Repeat::Nothing) return shape;
  MatrixShape tile = shape;
  int64_t& lines = repeat == Repeat::Rows ? tile.rows : tile.cols;
  if (lines <= kPeriod) return shape;
  lines = kPeriod;
  c.note("the input repeats its first ", kPeriod, repeat == Repeat::Rows ? " rows" : " columns");
  return tile;
}

void upload_repeated(warpfuzz::Case& c, void* matrix, const MatrixShape& shape, const void* packed,
                     const MatrixShape& tile, size_t element_bytes) {
  char* const first = static_cast<char*>(matrix);
  const size_t pitch = shape.stride * element_bytes;
  const auto copy = [&](int64_t row, int64_t col, const void* from, size_t from_pitch, int64_t rows,
                        int64_t cols) {
    require_cuda(c,
                 cudaMemcpy2D(first + row * pitch + col * element_bytes, pitch, from, from_pitch,
                              cols * element_bytes, rows, cudaMemcpyDefault),
                 "an upload");
  };
  copy(0, 0, packed, tile.cols * element_bytes, tile.rows, tile.cols);
  for (int64_t done = tile.cols; done < shape.cols; done *= 2)
    copy(0, done, first, pitch, tile.rows, std::min(done, shape.cols - done));
  for (int64_t done = tile.rows; done < shape.rows; done *= 2)
    copy(done, 0, first, pitch, std::min(done, shape.rows - done), shape.cols);
}

}  // namespace properties
