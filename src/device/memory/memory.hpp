#pragma once

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "backend/backend.hpp"
#include "backend/gpu/gpu.hpp"
#include "device/checks/faults.hpp"
#include "device/memory/host_block.hpp"
#include "device/reporter.hpp"

namespace warpfuzz::runtime {

inline DeviceAddress address_of(const void* pointer) { return reinterpret_cast<DeviceAddress>(pointer); }
inline void* pointer_to(DeviceAddress address) { return reinterpret_cast<void*>(address); }

enum class Space : uint8_t { Pageable, Pinned, Managed, Device };

/// Where the bytes behind a pointer argument are.
struct Location {
  Space space = Space::Pageable;
  DeviceAddress address = 0;
  std::byte* host = nullptr;  ///< Null for device memory. The runtime can always use it without a fault.
};

/// The program's allocations, and the checks on pointers that it passes to the API.
class Memory {
 public:
  /// `gpu` is `backend` or null.
  Memory(Backend& backend, gpu::Gpu* gpu, Reporter& reporter, uint64_t capacity)
      : backend_(backend), gpu_(gpu), reporter_(reporter), capacity_(capacity) {}

  /// Zero bytes give a null pointer.
  DeviceAddress allocate(uint64_t size, const Call& call);
  /// Pinned or managed memory.
  HostBlock& allocate_host(uint64_t size, MemoryKind kind, unsigned flags, const Call& call);
  /// The home of a `__managed__` variable.
  HostBlock& allocate_variable(ModuleId module, std::string_view symbol, uint64_t size);
  void register_host(void* memory, uint64_t size, unsigned flags, const Call& call);

  /// Returns the size of the allocation, or rejects the call unless it may free `base`. `pinned` tells
  /// `cudaFreeHost` from `cudaFree`.
  uint64_t check_free(DeviceAddress base, bool pinned, const Call& call);
  void release(DeviceAddress base, const Call& call);
  /// Returns the allocations that `cudaDeviceReset` must now release.
  std::vector<DeviceAddress> reset();

  /// Rejects the call unless `size` bytes lie within one live allocation, or are pageable memory where that
  /// is allowed. `verb` is "reads" or "writes".
  Location locate(DeviceAddress address, uint64_t size, bool may_be_pageable, std::string_view verb,
                  const Call& call);
  Space space_of(DeviceAddress address);
  /// The block, live or freed, whose mapping holds `address`.
  HostBlock* host_block(DeviceAddress address) const;
  const std::map<DeviceAddress, std::unique_ptr<HostBlock>>& host_blocks() const { return host_blocks_; }

  /// The host touched a freed block.
  void report_use_after_free(HostBlock& block, const HostFault& fault);
  /// Reports the live allocations that this case made.
  void report_leaks();
  void begin_case();
  bool can_free(DeviceAddress base) const { return live_.contains(base); }
  bool empty() const { return live_.empty(); }
  uint64_t free_bytes() const { return capacity_ - device_bytes_; }

 private:
  struct Live {
    uint64_t serial;
    uint64_t device_bytes;
  };

  HostBlock& adopt(std::unique_ptr<HostBlock> block, AllocationOrigin origin);
  Allocation* allocation_of(DeviceAddress address);
  std::vector<DeviceAddress> live_since(uint64_t serial) const;
  [[noreturn]] void reject(const Call& call, FindingKind kind, std::string_view problem,
                           const Allocation* allocation);

  Backend& backend_;
  gpu::Gpu* gpu_;
  Reporter& reporter_;
  HostArena arena_;
  uint64_t capacity_;
  uint64_t device_bytes_ = 0;
  uint64_t next_serial_ = 0;
  uint64_t first_serial_of_case_ = 0;
  std::unordered_map<DeviceAddress, Live> live_;  ///< What the program can free.
  std::map<DeviceAddress, std::unique_ptr<HostBlock>> host_blocks_;
  std::deque<DeviceAddress> quarantine_;  ///< Freed host blocks, oldest first.
  /// Destructors often free what `cudaDeviceReset` already has. That is an error code, but harms nothing.
  std::unordered_set<DeviceAddress> released_by_reset_;
};

}  // namespace warpfuzz::runtime
