#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "oracles/enclosure.hpp"

/// Sparse products and transposes by Eigen. docs/families/sparse.md derives the tolerance.
namespace oracles::sparse {

/// Compressed rows, with ascending columns in each.
struct Matrix {
  uint32_t rows = 0;
  uint32_t cols = 0;
  std::vector<uint32_t> offsets = {0};
  std::vector<uint32_t> columns;
  std::vector<double> values;
};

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

}  // namespace oracles::sparse
