#pragma once

#include <unordered_set>
#include <vector>

#include "backend/request.hpp"

namespace warpfuzz::emulator {

/// Says which block of a grid starts next. They go by their ordinals, but for a sample that may be taken
/// first.
///
/// An index overflows, or passes the end of an array, in the last blocks of a grid. So a sample has the
/// corners of the grid, the last one first, and then blocks that are spread evenly over all of it.
class BlockOrder {
 public:
  explicit BlockOrder(const Dim3& grid) : grid_(grid), count_(grid.volume()) {}

  /// Lets a sample of about that many blocks come next. It is for once in a launch.
  void take_sample(uint64_t blocks);
  /// No block starts any more but those of the sample, and with `even_those` none at all.
  void leave_out_the_rest(bool even_those) { count_ = started_ + (even_those ? 0 : sample_.size()); }

  uint64_t started() const { return started_; }
  /// Gives how many blocks will have started in the end.
  uint64_t count() const { return count_; }
  bool has_next() const { return started_ < count_; }
  uint64_t next();

 private:
  Dim3 grid_;
  uint64_t count_;
  uint64_t started_ = 0;
  uint64_t in_order_ = 0;
  std::vector<uint64_t> sample_;  ///< Its last block starts first.
  std::unordered_set<uint64_t> sampled_;
};

}  // namespace warpfuzz::emulator
