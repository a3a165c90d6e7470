#pragma once

#include <span>
#include <vector>

#include "backend/emulator/memory/global_memory.hpp"
#include "backend/emulator/program/kernel.hpp"

namespace warpfuzz::emulator {

/// The memory that a launch may write, as far as its code and its arguments tell. That is all of it, but for
/// the allocations to which no store has a pointer.
class WritableMemory {
 public:
  WritableMemory(const StoreTargets& targets, std::span<const std::byte> parameters, GlobalMemory& memory);

  /// `address` must be that of a page, and so is not in a sub-allocation's window.
  bool contains(uint64_t address) const {
    return is_everything_ || window_of(address) < kFirstAllocationWindow ||
           std::ranges::count(windows_, window_of(address)) != 0;
  }

  bool is_everything() const { return is_everything_; }
  /// Whether a store has a pointer into memory that the host can reach.
  bool names_host_memory() const { return names_host_memory_; }

 private:
  bool is_everything_;
  bool names_host_memory_ = false;
  std::vector<uint64_t> windows_;
};

}  // namespace warpfuzz::emulator
