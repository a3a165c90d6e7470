#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "warpfuzz/case.hpp"

namespace warpfuzz {

/// Where the entries of a sparse matrix are, as in `CsrMatrix`.
struct SparsePattern {
  std::string_view name;
  /// Every row is made of neighbouring columns 2j and 2j + 1, whose values are meant to be opposite.
  bool cancelling = false;
  std::vector<uint32_t> offsets = {0};
  std::vector<uint32_t> columns;
};

/// Its cost follows `rows` and `max_entries`, and not `cols`.
SparsePattern draw_sparse_pattern(Case& c, uint32_t rows, uint32_t cols, uint32_t max_entries);

}  // namespace warpfuzz
