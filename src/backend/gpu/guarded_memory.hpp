#pragma once

#include <deque>
#include <functional>
#include <map>

#include "backend/gpu/queues.hpp"
#include "backend/gpu/regions.hpp"
#include "backend/gpu/sweeper.hpp"

namespace warpfuzz::gpu {

/// Device allocations, each against unmapped pages. An idle region holds nothing but poison, so a new
/// allocation has its poison and its canaries without any work.
class GuardedMemory {
 public:
  /// `report` gets findings without a kernel.
  GuardedMemory(RegionPool& pool, Sweeper& sweeper, Queues& queues, uint64_t capacity, uint32_t alignment,
                std::function<void(Finding)> report);

  /// Lets freed memory be used again.
  void begin_case(Side side);
  DeviceAddress allocate(uint64_t size, AllocationOrigin origin);
  /// `base` must be live. The memory goes into quarantine.
  void release(DeviceAddress base, std::vector<uintptr_t> host_addresses);
  /// The allocation, live or in quarantine, whose region or gaps hold `address`.
  Allocation* find(DeviceAddress address);

  /// Poisons what has been freed, and unmaps what the parameters still point to.
  void before_launch(std::span<const std::byte> parameters);
  /// Waits for all work and checks all that a kernel may have damaged. The sweeper's other tasks run too.
  void sweep_all();

 private:
  struct Block {
    Region region;
    Allocation allocation;
    uint64_t checked_at = 0;  ///< The count of launches when it was last known to be whole.
    bool unused = false;      ///< It has been freed, and no pending work may use it.
    bool wiped = false;       ///< It has been freed and poisoned.
  };
  /// The key is the start of the gap before a block's region.
  using Blocks = std::map<DeviceAddress, Block>;

  Blocks::iterator block_at(DeviceAddress address);
  Region obtain(uint64_t size);
  void sweep(const std::vector<Block*>& blocks);
  void inspect(const Block& block, DeviceAddress begin, DeviceAddress end);
  void shorten_quarantine(size_t max_blocks, uint64_t max_bytes);

  RegionPool& pool_;
  Sweeper& sweeper_;
  Queues& queues_;
  uint64_t max_quarantined_bytes_;
  uint32_t alignment_;
  std::function<void(Finding)> report_;
  Side side_ = Side::End;
  uint64_t launches_ = 0;
  Blocks blocks_;
  std::deque<Blocks::iterator> quarantine_;  ///< The oldest first.
  uint64_t quarantined_bytes_ = 0;
};

}  // namespace warpfuzz::gpu
