#include "device/memory/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace warpfuzz::device {
namespace {

constexpr size_t kMaxQuarantinedBlocks = 1024;

int64_t offset_in(const Allocation& allocation, DeviceAddress address) {
  return static_cast<int64_t>(address - allocation.base);
}

bool is_handle(DeviceAddress address, const Allocation& allocation) {
  return allocation.origin.texture != nullptr && address < allocation.base;
}

/// Memory that is in no host block is the device's.
Space space_of_block(const HostBlock* block) {
  if (block == nullptr) return Space::Device;
  return block->kind() == MemoryKind::Managed ? Space::Managed : Space::Pinned;
}

}  // namespace

DeviceAddress Memory::allocate(uint64_t size, int device, AccessMask access, const Call& call) {
  if (size == 0) return 0;
  return allocate(size, {.api = call.api, .host_addresses = *call.stack, .device = device, .access = access});
}

DeviceAddress Memory::allocate(uint64_t size, AllocationOrigin origin) {
  const int device = origin.device;
  require(size <= free_bytes(device), Error::MemoryAllocation);
  const DeviceAddress base = backend_.allocate(size, std::move(origin));
  live_.emplace(base, Live{next_serial_++, size, device});
  used_bytes_[device] += size;
  return base;
}

HostBlock& Memory::allocate_host(uint64_t size, MemoryKind kind, unsigned flags, int device,
                                 const Call& call) {
  const std::optional<DeviceAddress> drivers =
      kind == MemoryKind::Managed ? backend_.allocate_managed(size, flags == kAttachToHost) : std::nullopt;
  return adopt(drivers ? HostBlock::borrow(pointer_to(*drivers), size, flags, kind)
                       : HostBlock::allocate(arena_, size, kind, flags),
               {.kind = kind, .api = call.api, .host_addresses = *call.stack, .device = device});
}

HostBlock& Memory::allocate_variable(ModuleId module, std::string_view symbol, uint64_t size) {
  constexpr MemoryKind kKind = MemoryKind::Managed;
  const std::optional<DeviceAddress> drivers = backend_.find_managed_variable(module, symbol);
  HostBlock& home = adopt(drivers ? HostBlock::borrow(pointer_to(*drivers), size, 0, kKind)
                                  : HostBlock::allocate(arena_, size, kKind, 0),
                          {.kind = kKind, .api = "__managed__", .name = demangle(std::string(symbol))});
  live_.erase(home.base());
  return home;
}

void Memory::register_host(void* memory, uint64_t size, unsigned flags, int device, const Call& call) {
  require(memory != nullptr && size != 0 && !backend_.is_device_address(address_of(memory)));
  const auto after = host_blocks_.lower_bound(address_of(memory) + size);
  if (after != host_blocks_.begin() && std::prev(after)->second->mapped_end() > address_of(memory)) {
    throw ApiError{std::prev(after)->second->is_registered() ? Error::HostMemoryAlreadyRegistered
                                                             : Error::InvalidValue};
  }
  adopt(HostBlock::borrow(memory, size, flags),
        {.kind = MemoryKind::Pinned, .api = call.api, .host_addresses = *call.stack, .device = device});
}

HostBlock& Memory::adopt(std::unique_ptr<HostBlock> block, AllocationOrigin origin) {
  require(block != nullptr, Error::MemoryAllocation);
  const DeviceAddress base = block->base();
  const int device = origin.device;
  backend_.map_host(base, block->backing(base), block->size(), std::move(origin));
  live_.emplace(base, Live{next_serial_++, 0, device});
  return *(host_blocks_[base] = std::move(block));
}

uint64_t Memory::check_free(DeviceAddress base, bool pinned, const Call& call) {
  require(!was_released_by_reset(base));
  const Allocation* allocation = allocation_of(base);
  if (allocation == nullptr)
    reject(call, FindingKind::OutOfBounds, "gets a pointer that CUDA did not allocate", nullptr);
  if (allocation->freed) {
    reject(call, FindingKind::UseAfterFree, fmt::format("frees {} a second time", describe(*allocation)),
           allocation);
  }
  if (allocation->base != base && !is_handle(base, *allocation)) {
    reject(call, FindingKind::OutOfBounds,
           fmt::format("gets a pointer to byte {} of {}, not to its start", offset_in(*allocation, base),
                       describe(*allocation)),
           allocation);
  }
  const HostBlock* block = host_block(base);
  if (!live_.contains(base) || (allocation->origin.kind == MemoryKind::Pinned) != pinned ||
      (block != nullptr && block->is_registered())) {
    reject(call, FindingKind::OutOfBounds, fmt::format("cannot free {}", describe(*allocation)), allocation);
  }
  return allocation->size;
}

void Memory::release(DeviceAddress base, const Call& call) {
  const auto live = live_.extract(base);
  if (live.empty()) return;
  used_bytes_[live.mapped().device] -= live.mapped().device_bytes;
  backend_.release(base, *call.stack);
  HostBlock* block = host_block(base);
  if (block == nullptr) return;
  if (block->is_borrowed()) {
    host_blocks_.erase(base);
    return;
  }
  block->free();
  quarantine_.push_back(base);
  if (quarantine_.size() > kMaxQuarantinedBlocks) {
    host_blocks_.erase(quarantine_.front());
    quarantine_.pop_front();
  }
}

void Memory::offer_for_reuse(DeviceAddress base) {
  if (const auto live = live_.find(base); live != live_.end())
    used_bytes_[live->second.device] -= std::exchange(live->second.device_bytes, 0);
}

std::vector<DeviceAddress> Memory::reset(int device) {
  std::vector<DeviceAddress> bases = live_since(0, device);
  released_by_reset_.insert(bases.begin(), bases.end());
  return bases;
}

Space Memory::locate(Pitched& side, uint64_t size, bool may_be_pageable, std::string_view verb,
                     const Call& call, bool may_be_freed) {
  const DeviceAddress address = side.base;
  const Allocation* allocation = allocation_of(address);
  const auto access = [&](std::string_view where) {
    return fmt::format("{} {} bytes {}", verb, size, where);
  };
  if (allocation == nullptr) {
    if (address < page_size())
      reject(call, FindingKind::OutOfBounds, access("through a null pointer"), nullptr);
    if (backend_.is_device_address(address)) {
      reject(call, FindingKind::OutOfBounds, access("at a device address outside every allocation"), nullptr);
    }
    if (!may_be_pageable) {
      reject(call, FindingKind::OutOfBounds, access("through a host pointer where it needs a device pointer"),
             nullptr);
    }
    side.host = static_cast<std::byte*>(pointer_to(address));
    side.is_pageable = true;
    return Space::Pageable;
  }
  if (allocation->origin.kind == MemoryKind::DeviceHeap) {
    reject(call, FindingKind::OutOfBounds,
           access(fmt::format("of {}, which only kernels may use", describe(*allocation))), allocation);
  }
  if (is_handle(address, *allocation)) {
    reject(call, FindingKind::OutOfBounds,
           access(fmt::format("through the handle of {}, which is no pointer", describe(*allocation))),
           allocation);
  }
  const uint64_t offset = address - allocation->base;
  if ((allocation->freed && !may_be_freed) || offset > allocation->size || size > allocation->size - offset) {
    const std::string where =
        fmt::format("at offset {} of {}{}", offset_in(*allocation, address), describe(*allocation),
                    allocation->freed ? ", which has been freed" : "");
    reject(call, allocation->freed ? FindingKind::UseAfterFree : FindingKind::OutOfBounds, access(where),
           allocation);
  }
  if (allocation->origin.kind == MemoryKind::Reserved) {
    const std::string_view problem =
        mapping_problem(*allocation, address, size, kEveryDevice, verb == "writes");
    if (!problem.empty()) {
      reject(call, FindingKind::OutOfBounds,
             access(fmt::format("at offset {} of {}, part of which is {}", offset, describe(*allocation),
                                problem)),
             allocation);
    }
  }
  const HostBlock* block = host_block(address);
  if (block != nullptr && !allocation->freed) side.host = block->backing(address);
  return space_of_block(block);
}

Space Memory::space_of(DeviceAddress address) {
  const Allocation* allocation = allocation_of(address);
  if (allocation == nullptr || allocation->freed || address - allocation->base >= allocation->size)
    return Space::Pageable;
  return space_of_block(host_block(address));
}

Space Memory::origin_of(DeviceAddress address) {
  const HostBlock* block = host_block(address);
  const bool is_ours = block != nullptr || address < page_size() || backend_.is_device_address(address);
  return is_ours ? space_of_block(block) : Space::Pageable;
}

std::optional<int> Memory::device_of(DeviceAddress address) {
  const Allocation* allocation = allocation_of(address);
  return allocation == nullptr ? std::nullopt : std::optional(allocation->origin.device);
}

HostBlock* Memory::host_block(DeviceAddress address) const {
  const auto after = host_blocks_.upper_bound(address);
  if (after == host_blocks_.begin()) return nullptr;
  HostBlock* block = std::prev(after)->second.get();
  return address < block->mapped_end() ? block : nullptr;
}

/// The back end may remember a freed host mapping whose addresses now hold pageable memory.
Allocation* Memory::allocation_of(DeviceAddress address) {
  if (const HostBlock* block = host_block(address)) return backend_.find(block->base());
  return backend_.is_device_address(address) ? backend_.find(address) : nullptr;
}

void Memory::report_use_after_free(HostBlock& block, const HostFault& fault) {
  block.set_open(block.base(), block.mapped_end(), true);
  const Allocation* allocation = backend_.find(block.base());
  if (allocation == nullptr) return;
  Finding finding{.kind = FindingKind::UseAfterFree,
                  .message = fmt::format("the host {} byte {} of {}, which has been freed",
                                         fault.is_write ? "writes" : "reads",
                                         offset_in(*allocation, fault.address), describe(*allocation)),
                  .sites = {{.role = "host access", .host_addresses = fault.stack}},
                  .label = "host access"};
  add_allocation_sites(*allocation, finding);
  reporter_.report(std::move(finding));
}

void Memory::report_leaks(std::optional<int> device) {
  if (!reporter_.wants(FindingKind::Leak)) return;
  for (const DeviceAddress base : live_since(first_serial_of_case_, device)) {
    const Allocation& allocation = *backend_.find(base);
    if (allocation.freed) continue;
    Finding finding{.kind = FindingKind::Leak,
                    .message = fmt::format("{} is never freed", describe(allocation)),
                    .label = std::string(allocation.origin.api)};
    add_allocation_sites(allocation, finding);
    reporter_.report(std::move(finding));
  }
}

void Memory::begin_case() {
  for (const DeviceAddress base : quarantine_) host_blocks_.erase(base);
  quarantine_.clear();
  released_by_reset_.clear();
  first_serial_of_case_ = next_serial_;
}

/// The allocations come in the order in which they were made.
std::vector<DeviceAddress> Memory::live_since(uint64_t serial, std::optional<int> device) const {
  std::vector<DeviceAddress> bases;
  for (const auto& [base, live] : live_) {
    if (device && live.outlives_reset) continue;
    if (live.serial >= serial && device.value_or(live.device) == live.device) bases.push_back(base);
  }
  std::ranges::sort(bases, {}, [this](DeviceAddress base) { return live_.at(base).serial; });
  return bases;
}

void Memory::reject(const Call& call, FindingKind kind, std::string_view problem,
                    const Allocation* allocation) {
  Finding finding{.kind = kind, .message = fmt::format("{} {}", call.api, problem)};
  if (allocation != nullptr) add_allocation_sites(*allocation, finding);
  reporter_.reject(call, std::move(finding));
}

}  // namespace warpfuzz::device
