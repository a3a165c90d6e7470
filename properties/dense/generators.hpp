#pragma once

#include <vector>
#include <warpfuzz/warpfuzz.hpp>

#include "dense/dense.hpp"
#include "warpfuzz/oracles/dense.hpp"

namespace properties {

/// Mostly small. Now and then large enough for the most blocks that a launcher uses, and for 2^16 rows.
warpfuzz::MatrixLimits draw_limits(warpfuzz::Case& c);

template <class T>
dense::Matrix<T> view_of(T* data, const warpfuzz::MatrixShape& shape) {
  return {data, static_cast<int>(shape.rows), static_cast<int>(shape.cols), static_cast<int>(shape.stride)};
}

/// A drawn matrix, on the host and on the device.
template <class T>
struct Input {
  Input(warpfuzz::Case& c, const warpfuzz::MatrixShape& drawn_shape)
      : shape(drawn_shape),
        values(warpfuzz::draw_floats<T>(c, "in", shape.size())),
        device(c, "in", shape, values) {}
  explicit Input(warpfuzz::Case& c) : Input(c, warpfuzz::draw_matrix_shape(c, "in", draw_limits(c))) {}

  dense::Matrix<const T> for_kernel() const { return view_of<const T>(device.data(), shape); }
  warpfuzz::oracles::dense::Matrix for_oracle() const { return for_oracle(shape.rows, shape.cols); }
  /// The same elements in rows of another length.
  warpfuzz::oracles::dense::Matrix for_oracle(size_t rows, size_t cols) const { return {rows, cols, values}; }

  warpfuzz::MatrixShape shape;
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
