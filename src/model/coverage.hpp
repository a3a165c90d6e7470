#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace warpfuzz {

class Probe;

/// `Comparison` holds the operands of one integer comparison in device code, as one lane saw them.
struct Comparison {
  uint32_t site = 0;  ///< This number is the same in every process.
  uint8_t bytes = 0;  ///< The operands have 2, 4 or 8 bytes.
  uint64_t left = 0;
  uint64_t right = 0;
};

/// `Coverage` holds what device code did, for guiding a fuzzer. A back end only adds to it; its owner clears
/// it.
struct Coverage {
  static constexpr size_t kEdgeCount = size_t{1} << 16;
  static constexpr size_t kMaxComparisons = 512;

  /// This holds saturating counts of the warps that took each PTX edge, indexed by a hash that is the same in
  /// every process.
  alignas(64) std::array<uint8_t, kEdgeCount> edges{};
  /// This sample has the first few executions of each comparison in each launch.
  std::vector<Comparison> comparisons;
  Probe* probe = nullptr;  ///< It is set for the few cases that are worth measuring so closely.
};

}  // namespace warpfuzz
