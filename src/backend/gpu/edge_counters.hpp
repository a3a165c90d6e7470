#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ptx/syntax.hpp"

namespace warpfuzz::gpu {

struct CountedPtx {
  std::string text;
  /// For each 32-bit counter, a hash of its edge that is the same in every process. The array is padded to a
  /// multiple of 16 bytes, and is left out if there is no edge.
  std::vector<uint32_t> edges;
};

/// The module with a global array named `counters`, which counts the warps that take each way of each
/// conditional branch, call or exit. A warp that splits counts on both, as in the emulator. Lines keep their
/// numbers.
CountedPtx add_edge_counters(const ptx::Module& module, std::string_view counters);

/// The edge into a kernel, which the host counts.
uint32_t entry_edge(std::string_view symbol);

}  // namespace warpfuzz::gpu
