#pragma once

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "backend/backend.hpp"
#include "device/checks/faults.hpp"
#include "device/memory/host_block.hpp"
#include "device/reporter.hpp"

namespace warpfuzz::device {

inline DeviceAddress address_of(const void* pointer) { return reinterpret_cast<DeviceAddress>(pointer); }
inline void* pointer_to(DeviceAddress address) { return reinterpret_cast<void*>(address); }

/// The flag `cudaMemAttachHost`.
inline constexpr unsigned kAttachToHost = 2;

enum class Space : uint8_t { Pageable, Pinned, Managed, Device };

/// The program's allocations, and the checks on pointers that it passes to the API.
class Memory {
 public:
  Memory(Backend& backend, Reporter& reporter)
      : backend_(backend), reporter_(reporter), used_bytes_(backend.capabilities().devices) {}

  /// Zero bytes give a null pointer.
  DeviceAddress allocate(uint64_t size, int device, AccessMask access, const Call& call);
  /// Any size gives an allocation, which lies on the origin's device.
  DeviceAddress allocate(uint64_t size, AllocationOrigin origin);
  /// Pinned or managed memory. It goes when `device` is reset.
  HostBlock& allocate_host(uint64_t size, MemoryKind kind, unsigned flags, int device, const Call& call);
  /// The home of a `__managed__` variable.
  HostBlock& allocate_variable(ModuleId module, std::string_view symbol, uint64_t size);
  void register_host(void* memory, uint64_t size, unsigned flags, int device, const Call& call);

  /// Returns the size of the allocation, or rejects the call unless it may free `base`. `pinned` tells
  /// `cudaFreeHost` from `cudaFree`.
  uint64_t check_free(DeviceAddress base, bool pinned, const Call& call);
  void release(DeviceAddress base, const Call& call);
  /// Takes an allocation of no bytes from the program, but leaves it live for the kernels that still need it.
  void disown(DeviceAddress base) { live_.erase(base); }
  /// Stops counting an allocation against its device, since a free that is enqueued lets later work have its
  /// bytes.
  void offer_for_reuse(DeviceAddress base);
  /// Returns the allocations that `cudaDeviceReset` must now release.
  std::vector<DeviceAddress> reset(int device);
  /// Lets an allocation outlive the resets of its device.
  void spare_at_reset(DeviceAddress base) { live_.at(base).outlives_reset = true; }
  /// Notes that one allocation goes with its context, as all do in a reset.
  void reset_allocation(DeviceAddress base) { released_by_reset_.insert(base); }

  /// Fills in where the bytes of `side` are. It rejects the call unless `size` of them lie within one live
  /// allocation, or are pageable memory where that is allowed. `verb` is "reads" or "writes".
  Space locate(Pitched& side, uint64_t size, bool may_be_pageable, std::string_view verb, const Call& call,
               bool may_be_freed = false);
  /// It is `Pageable` for all that lies in no live allocation.
  Space space_of(DeviceAddress address);
  /// The same, but it goes by the allocation that the pointer came from, even if that is freed or overrun.
  Space origin_of(DeviceAddress address);
  /// The device that was current when the allocation was made, if the pointer came from one.
  std::optional<int> device_of(DeviceAddress address);
  /// That allocation, live or freed, or null.
  Allocation* allocation_of(DeviceAddress address);
  /// The block, live or freed, whose mapping holds `address`.
  HostBlock* host_block(DeviceAddress address) const;
  const std::map<DeviceAddress, std::unique_ptr<HostBlock>>& host_blocks() const { return host_blocks_; }

  /// The host touched a freed block.
  void report_use_after_free(HostBlock& block, const HostFault& fault);
  /// Reports the live allocations that this case made, on one device or on all.
  void report_leaks(std::optional<int> device = std::nullopt);
  void begin_case();
  bool can_free(DeviceAddress base) const { return live_.contains(base); }
  bool was_released_by_reset(DeviceAddress base) const {
    return !can_free(base) && released_by_reset_.contains(base);
  }
  bool empty() const { return live_.empty(); }
  uint64_t free_bytes(int device) const { return backend_.capabilities().capacity - used_bytes_[device]; }

 private:
  struct Live {
    uint64_t serial;
    uint64_t device_bytes;
    int device;
    bool outlives_reset = false;
  };

  HostBlock& adopt(std::unique_ptr<HostBlock> block, AllocationOrigin origin);
  std::vector<DeviceAddress> live_since(uint64_t serial, std::optional<int> device) const;
  [[noreturn]] void reject(const Call& call, FindingKind kind, std::string_view problem,
                           const Allocation* allocation);

  Backend& backend_;
  Reporter& reporter_;
  HostArena arena_;
  std::vector<uint64_t> used_bytes_;  ///< Each device has its own count.
  uint64_t next_serial_ = 0;
  uint64_t first_serial_of_case_ = 0;
  std::unordered_map<DeviceAddress, Live> live_;  ///< What the program can free.
  std::map<DeviceAddress, std::unique_ptr<HostBlock>> host_blocks_;
  std::deque<DeviceAddress> quarantine_;  ///< Freed host blocks, oldest first.
  /// Destructors often free what `cudaDeviceReset` already has. That is an error code, but harms nothing.
  std::unordered_set<DeviceAddress> released_by_reset_;
};

}  // namespace warpfuzz::device
