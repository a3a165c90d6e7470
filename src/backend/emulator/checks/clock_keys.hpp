#pragma once

#include <cstdint>

/// What the keys of a `VectorClock` stand for. Each block has its own, and each key has 32 lanes.
namespace warpfuzz::checks {

inline constexpr uint32_t kKeyBitsPerBlock = 8;
inline constexpr uint32_t kMostMbarriers = 1024;

enum class Clocked : uint8_t {
  Accesses,  ///< This and the next four have a key for each warp.
  AtomicAccesses,
  BoundCopies,  ///< These are the copies that its threads have handed to mbarriers.
  BulkReads,
  BulkWrites,
  Mbarriers,  ///< Each has a lane.
  Block,      ///< This is all that came before the block's barriers.
  BlockLoads,
};

constexpr uint64_t key_of(Clocked what, uint64_t block, uint32_t index = 0) {
  return block << kKeyBitsPerBlock | static_cast<uint32_t>(what) << 5 | index;
}
/// Each warpgroup has a lane, which counts its groups of `wgmma`.
constexpr uint64_t products_key(uint64_t block) { return key_of(Clocked::Block, block, 1); }

}  // namespace warpfuzz::checks
