#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// Where the entries of a sparse matrix are, as in `CsrMatrix`.
struct SparsePattern {
  std::string_view name;
  /// If this is set, every row is made of pairs of columns 2j and 2j + 1, which should get opposite values.
  bool cancelling = false;
  std::vector<uint32_t> offsets = {0};
  std::vector<uint32_t> columns;
};

/// Drawing a pattern takes time in proportion to `rows` and `max_entries`, however large `cols` is.
SparsePattern draw_sparse_pattern(Case& c, uint32_t rows, uint32_t cols, uint32_t max_entries);

}  // namespace warpfuzz
