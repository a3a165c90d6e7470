#pragma once

#include <cstddef>
#include <type_traits>
#include <vector>

#include "warpfuzz/oracles/enclosure.hpp"

/// Dense products and reductions, computed by Eigen in extended precision. Link `warpfuzz::oracle_eigen`. A
/// function throws `std::invalid_argument` for operands of the wrong size or range.
namespace warpfuzz::oracles::dense {

/// A matrix that is packed row by row. `T` is the type that the kernel computes in; for a 16-bit float, that
/// is taken to be `float`.
struct Matrix {
  template <class T>
  Matrix(size_t row_count, size_t col_count, const std::vector<T>& packed)
      : rows(row_count),
        cols(col_count),
        format(Format::of<std::conditional_t<detail::kIsHalf<T>, float, T>>()) {
    values.reserve(packed.size());
    for (const T& value : packed) values.push_back(detail::plain_value(value));
  }

  size_t rows;
  size_t cols;
  std::vector<Real> values;
  Format format;
};

enum class Operator { Sum, Min, Max, L0Norm, L1Norm, L2Norm, LInfNorm, LpNorm };

struct Reduction {
  Operator op;
  Real p = 1;  ///< `LpNorm` takes a p from 1/8 to 8, so that every power of a double fits in a `Real`.
};

/// Encloses a x b, packed row by row. Each scalar product may be off by `term_error` beyond its rounding.
std::vector<Enclosure> product(const Matrix& a, const Matrix& b, ErrorBound term_error = {});

/// Encloses alpha * (the sum of all rows) + beta * old, where `old` is one row and is ignored if beta is 0.
std::vector<Enclosure> add_row_sum(Real alpha, const Matrix& matrix, Real beta, const Matrix& old);

std::vector<Enclosure> reduce_rows(Reduction reduction, const Matrix& matrix);
std::vector<Enclosure> reduce_columns(Reduction reduction, const Matrix& matrix);

/// Encloses the softmax of each row. The result is packed like the matrix.
std::vector<Enclosure> softmax(const Matrix& matrix);

/// Returns for each row the column of its first NaN, or else of its first maximum. An empty row gives -1.
std::vector<int> arg_max(const Matrix& matrix);

}  // namespace warpfuzz::oracles::dense
