#pragma once

#include <vector>
#include <warpfuzz/warpfuzz.hpp>

#include "dense/dense.hpp"
#include "properties/dense/large.hpp"
#include "warpfuzz/oracles/dense.hpp"

namespace properties {

/// Mostly small. Now and then large enough for the most blocks that a launcher uses, and for 2^16 rows.
warpfuzz::MatrixLimits draw_limits(warpfuzz::Case& c);

template <class T>
dense::Matrix<T> view_of(T* data, const warpfuzz::MatrixShape& shape) {
  return {data, static_cast<int>(shape.rows), static_cast<int>(shape.cols), static_cast<int>(shape.stride)};
}

/// The elements that each of `matrices` like matrices may have in a large case; zero in an ordinary one.
template <class T>
int64_t large_elements(warpfuzz::Case& c, int matrices = 1) {
  // The rest is for results, which are few.
  return static_cast<int64_t>(c.large_bytes() / sizeof(T) / 8 * 7 / matrices);
}

/// A drawn matrix, on the host and on the device. Of a large one, the host has only the tile that it repeats.
template <class T>
struct Input {
  Input(warpfuzz::Case& c, const warpfuzz::MatrixShape& drawn_shape, Repeat repeat)
      : shape(drawn_shape),
        tile(tile_of(c, shape, repeat)),
        values(warpfuzz::draw_floats<T>(c, "in", tile.size())),
        device(c, "in", shape) {
    if (tile.size() == shape.size()) {
      device.upload(values);
    } else {
      upload_repeated(c, device.data(), shape, values.data(), tile, sizeof(T));
    }
  }
  Input(warpfuzz::Case& c, Repeat repeat)
      : Input(c,
              c.large_bytes() != 0 ? draw_large_shape(c, "in", large_elements<T>(c), repeat)
                                   : warpfuzz::draw_matrix_shape(c, "in", draw_limits(c)),
              repeat) {}

  dense::Matrix<const T> for_kernel() const { return view_of<const T>(device.data(), shape); }
  warpfuzz::oracles::dense::Matrix for_oracle() const { return for_oracle(tile.rows, tile.cols); }
  /// The same elements in rows of another length.
  warpfuzz::oracles::dense::Matrix for_oracle(size_t rows, size_t cols) const { return {rows, cols, values}; }

  warpfuzz::MatrixShape shape;
  warpfuzz::MatrixShape tile;
  std::vector<T> values;
  warpfuzz::DeviceMatrix<T> device;
};

template <class T>
struct Reduction {
  dense::Reduction<T> for_kernel;
  warpfuzz::oracles::dense::Reduction for_oracle;
};

/// `T` is `float` or `double`. Simplest: a sum.
template <class T>
Reduction<T> draw_reduction(warpfuzz::Case& c);

}  // namespace properties
