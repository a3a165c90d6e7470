#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "warpfuzz/oracles/enclosure.hpp"
#include "warpfuzz/sparse.hpp"

/// Sparse products and transposes by Eigen. docs/families/sparse.md derives the tolerance. Link
/// `warpfuzz::oracle_eigen`. A function throws `std::invalid_argument` for operands that are not valid.
namespace warpfuzz::oracles::sparse {

using Matrix = CsrMatrix<double>;

/// How a kernel computes.
struct Arithmetic {
  Format format;
  bool flushes_subnormals = false;  ///< In additions.
};

using VisitEntry = std::function<void(uint32_t row, uint32_t column, const Enclosure& value)>;

/// Visits the entries of a x b, by row and then by column. There is one wherever two stored entries meet,
/// whatever their values. The time is near linear in the inputs and the scalar products, and the memory in
/// the inputs.
void multiply(const Matrix& a, const Matrix& b, const Arithmetic& arithmetic, const VisitEntry& visit);

/// a x, where only the stored entries of `a` take part.
std::vector<Enclosure> multiply(const Matrix& a, const std::vector<double>& x, const Arithmetic& arithmetic);

Matrix transpose(const Matrix& matrix);

/// Atomic additions of floats in global memory flush subnormals, and so does code built with `-ftz=true`.
enum class Subnormals : uint8_t { Kept, Flushed };

template <typename T>
Matrix in_double(const CsrMatrix<T>& m) {
  return {m.rows, m.cols, m.offsets, m.columns, {m.values.begin(), m.values.end()}};
}

/// `multiply` for a kernel that computes in `T`.
template <typename T>
std::vector<Enclosure> product(const CsrMatrix<T>& a, const std::vector<T>& x,
                               Subnormals subnormals = Subnormals::Kept) {
  return multiply(in_double(a), {x.begin(), x.end()}, {Format::of<T>(), subnormals == Subnormals::Flushed});
}

template <typename T>
CsrMatrix<Enclosure> product(const CsrMatrix<T>& a, const CsrMatrix<T>& b,
                             Subnormals subnormals = Subnormals::Kept) {
  CsrMatrix<Enclosure> result = {a.rows, b.cols, std::vector<uint32_t>(size_t{a.rows} + 1), {}, {}};
  const auto add = [&](uint32_t row, uint32_t column, const Enclosure& value) {
    ++result.offsets[row + 1];
    result.columns.push_back(column);
    result.values.push_back(value);
  };
  multiply(in_double(a), in_double(b), {Format::of<T>(), subnormals == Subnormals::Flushed}, add);
  for (uint32_t row = 0; row < a.rows; ++row) result.offsets[row + 1] += result.offsets[row];
  return result;
}

}  // namespace warpfuzz::oracles::sparse
