#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "backend/emulator/execution/warp.hpp"

namespace warpfuzz::emulator {

struct Barrier {
  static constexpr uint32_t kCount = 16;

  uint32_t arrived_threads = 0;
  uint32_t true_predicates = 0;
  uint32_t expected_threads = 0;  ///< It is zero if the barrier waits for the whole block.
  uint32_t arrived_warps = 0;     ///< A bit each; kept only with `expected_threads`.
  const Instruction* first_site = nullptr;
  bool may_have_other_sites = false;
};

/// A resident thread block. Its storage is used again for later blocks and launches.
struct Block {
  uint64_t ordinal = 0;
  Dim3 position;
  uint32_t live_threads = 0;
  uint32_t busy_barriers = 0;  ///< A bit each.
  std::array<Barrier, Barrier::kCount> barriers;
  std::vector<MemoryObject> shared;  ///< They are in the order of `Kernel::shared_variables`.
  std::vector<Block*>
      cluster;  ///< These are by rank, with this block among them. They start and retire together.
  uint32_t rank = 0;
  uint32_t cluster_phase = 0;  ///< The cluster's barrier has opened so often.
  checks::BlockRecords records;

  void start(Launch& launch, uint64_t new_ordinal);
  std::span<Warp> warps() { return std::span(warps_).first(warp_count_); }
  /// Gives the warps of the same warpgroup.
  std::span<Warp> group_of(const Warp& warp) {
    const size_t first = warp.index - warp.index % kWarpsInGroup;
    return warps().subspan(first, std::min<size_t>(kWarpsInGroup, warp_count_ - first));
  }

 private:
  void prepare_shared_memory(Launch& launch);

  std::vector<Warp> warps_;
  size_t warp_count_ = 0;
};

}  // namespace warpfuzz::emulator
