#pragma once

#include <cstdint>
#include <vector>

#include "formats/literals.hpp"
#include "warpfuzz/case.hpp"

namespace warpfuzz {

inline Literal dense(int64_t rows, int64_t cols, std::vector<long double> values) {
  return {.rows = rows, .cols = cols, .values = std::move(values)};
}

/// Its values are 1, 2, 3 and so on.
inline Literal ramp(int64_t rows, int64_t cols) {
  Literal matrix = dense(rows, cols, {});
  for (int64_t i = 0; i < rows * cols; ++i) matrix.values.push_back(i + 1);
  return matrix;
}

inline Literal numbers(std::vector<std::vector<uint32_t>> words) {
  return {.kind = Literal::Kind::Numbers, .element = Literal::Element::Integer, .numbers = std::move(words)};
}

inline void add_entry(Literal& sparse, uint64_t row, uint64_t col, long double value) {
  sparse.positions.push_back({static_cast<uint32_t>(row), static_cast<uint32_t>(col)});
  sparse.values.push_back(value);
}

/// With nearly that many entries, between 1 and 2.
inline Literal random_sparse(int64_t rows, int64_t cols, size_t entries, uint64_t seed) {
  Literal sparse = {Literal::Kind::Sparse, Literal::Element::Double, rows, cols};
  Rng rng(seed);
  for (size_t i = 0; i < entries; ++i) {
    const uint64_t row = rng.below(rows);
    const uint64_t col = rng.below(cols);
    add_entry(sparse, row, col, 1 + rng.unit());
  }
  normalise_entries(sparse);
  return sparse;
}

}  // namespace warpfuzz
