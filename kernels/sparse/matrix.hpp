#pragma once

#include <cstdint>

/// Matrices in compressed sparse rows. Pointers are device pointers.
namespace sparse {

/// On rows and on entries, so that an index can step past the end without wrapping.
constexpr uint32_t kMaxCount = INT32_MAX;

/// Row r holds the entries from offsets[r] up to offsets[r + 1], in strictly ascending order of column.
struct Pattern {
  uint32_t rows;
  uint32_t cols;
  uint32_t entries;
  const uint32_t* offsets;
  const uint32_t* columns;
};

template <class T>
struct Matrix {
  Pattern pattern;
  const T* values;
};

/// Room for a matrix: an offset more than it has rows, and a column and a value for each entry.
template <class T>
struct Result {
  uint32_t* offsets;
  uint32_t* columns;
  T* values;
};

}  // namespace sparse
