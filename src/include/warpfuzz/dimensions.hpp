#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include "warpfuzz/case.hpp"

namespace warpfuzz {
namespace detail {

int64_t draw_dimension(Case& c, std::string_view label, int64_t min, int64_t max, int64_t tile);

}  // namespace detail

/// Draws a size in [min, max], which shrinks towards `min`. Most are small. It favours 0, 1, and the
/// multiples of the warp size, of usual block sizes and of `tile`, with their neighbours. Where the range
/// holds them, it also favours the grid limits 65535 and 2^31 - 1.
template <typename A, typename B>
std::common_type_t<A, B> draw_dimension(Case& c, std::string_view label, A min, B max, int64_t tile = 32) {
  return static_cast<std::common_type_t<A, B>>(
      detail::draw_dimension(c, label, static_cast<int64_t>(min), static_cast<int64_t>(max), tile));
}

/// A row-major matrix: element (r, c) is at `r * stride + c`.
struct MatrixShape {
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t stride = 0;

  /// The number of elements, without padding.
  size_t size() const { return static_cast<size_t>(rows * cols); }
  /// The distance from the first element to just past the last. The last row has no padding.
  int64_t extent() const { return size() == 0 ? 0 : (rows - 1) * stride + cols; }
};

struct MatrixLimits {
  int64_t min_rows = 0;
  int64_t max_rows = 300;
  int64_t min_cols = 0;
  int64_t max_cols = 1100;
  int64_t max_elements = 4096;  ///< It limits rows x cols.
  int64_t tile = 32;            ///< The kernel's tile size, as for `draw_dimension`.
  int64_t max_stride = INT32_MAX;
  /// It limits `MatrixShape::extent`. The default lets offsets pass 2^32; lower it to rule huge strides out.
  int64_t max_extent = (int64_t{1} << 32) + (int64_t{1} << 28);
};

/// Draws rows, columns and a stride of at least `max(cols, 1)`. The stride is tight, padded, aligned, or so
/// large that the offset of one of the last rows crosses 2^31 or 2^32. The shape shrinks to fewer columns,
/// then fewer rows, then a smaller stride.
MatrixShape draw_matrix_shape(Case& c, std::string_view label, const MatrixLimits& limits = {});

/// Draws only the stride for a matrix of known size, such as a second operand.
MatrixShape draw_stride(Case& c, std::string_view label, int64_t rows, int64_t cols,
                        const MatrixLimits& limits = {});

}  // namespace warpfuzz
