#pragma once

#include <cstdint>

#include "harness/workers/shared_state.hpp"

namespace warpfuzz {

/// Holds the huge cases that a search makes to about a fifth of its work. Most cost little, but a block that
/// strides over a whole array costs as much as thousands of small cases. It counts instructions, so that a
/// seed still repeats.
class HugeAllowance {
 public:
  bool is_spent() const { return left_ < 0; }

  void charge(const CaseReport& report) {
    const auto instructions = static_cast<int64_t>(report.warp_instructions);
    left_ +=
        report.sampling.launches != 0 ? -kCostOfFarAccesses * instructions : (kEmptyCase + instructions) / 4;
  }

 private:
  static constexpr int64_t kEmptyCase = 2000;
  /// Nearly every access of such a block makes a page.
  static constexpr int64_t kCostOfFarAccesses = 16;

  int64_t left_ = int64_t{1} << 25;
};

}  // namespace warpfuzz
