#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpfuzz {

/// `WrongCells` says where a comparison of two sequences failed.
struct WrongCells {
  static constexpr size_t kMaxRuns = 2000;

  uint64_t rows = 1;  ///< There is one row unless the compared output knew its shape.
  uint64_t cols = 0;
  uint64_t count = 0;
  /// This holds the start and the length of each run of wrong cells, row by row. The first `kMaxRuns` are
  /// kept.
  std::vector<std::pair<uint64_t, uint64_t>> runs;
};

/// Encodes the cells for passing between processes. Several results may be joined.
std::string encode_wrong_cells(std::string_view label, const WrongCells& cells);
/// Returns the cells by the comparison's label. The first comparison under a label counts.
std::map<std::string, WrongCells> decode_wrong_cells(std::string_view bytes);

}  // namespace warpfuzz
