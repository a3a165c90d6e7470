#pragma once

#include "backend/emulator/execution/bulk_access.hpp"
#include "backend/emulator/instructions/atomic.hpp"

/// What the plain and the tensor forms of `cp.async.bulk` share. Bytes are copied and mbarriers are told at
/// once. Only to the checkers is the copy in flight until it has been waited for.
namespace warpfuzz::emulator {

/// These are the inputs of such an instruction. Its addresses are generic. A tensor map stands in place of
/// the global one, and its coordinates come last.
enum BulkInput : uint8_t { BulkDestination, BulkSource, BulkSize, BulkMbarrier, BulkRanks, BulkCoordinates };

/// This is its `Instruction::mode`.
struct BulkForm {
  bool reduces : 1;
  bool multicasts : 1;
  bool is_from_global : 1;
  bool stays_in_block : 1;
  AtomicOperation operation;
  ptx::Type type;
  uint8_t unused;
};

/// One thread's copy to one destination.
class BulkCopy {
 public:
  /// `mbarrier` means nothing to a copy that completes with its group.
  BulkCopy(Warp& warp, const Instruction& in, uint32_t lane, uint64_t mbarrier);

  using Chunk = std::array<std::byte, kChunkBytes>;

  /// Gives the first `width` bytes at `from`, and the rest from `filling`.
  Chunk load(uint64_t from, uint32_t width, const Chunk& filling);
  /// Stores the first `width` bytes of a chunk, of which the first `loaded` came from the latest `load`.
  void store(uint64_t to, Chunk chunk, uint32_t width, uint32_t loaded, Reducer reducer);
  void finish(uint32_t bytes);

 private:
  Warp& warp_;
  const Instruction& instruction_;
  uint32_t lane_;
  uint64_t mbarrier_;
  BulkAccess source_;
  BulkAccess destination_;
};

/// It does the work for one lane and one destination, and is the `Instruction::immediate`.
using BulkBody = void (*)(BulkCopy& copy, Warp& warp, const Instruction& in, uint32_t lane,
                          uint64_t destination);
void copy_tile(BulkCopy& copy, Warp& warp, const Instruction& in, uint32_t lane, uint64_t destination);

}  // namespace warpfuzz::emulator
