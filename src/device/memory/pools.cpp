#include "device/memory/pools.hpp"

#include <algorithm>

namespace warpfuzz::device {

Pools::Pools(Backend& backend, Memory& memory) : backend_(backend), memory_(memory) {
  for (int device = 0; device < backend.capabilities().devices; ++device) {
    PoolHandle handle = create(device);
    at(handle).is_default = true;
    devices_.push_back({handle, handle});
  }
}

PoolHandle Pools::create(int device) {
  return pools_.emplace(static_cast<PoolHandle>(new_handle()), std::make_shared<Pool>(Pool{device}))
      .first->first;
}

void Pools::destroy(PoolHandle handle) {
  require(!at(handle).is_default);
  OfDevice& owner = devices_[at(handle).device];
  if (owner.current_pool == handle) owner.current_pool = owner.default_pool;
  pools_.erase(handle);
}

Pools::Pool& Pools::at(PoolHandle handle) {
  require(pools_.contains(handle));
  return *pools_.at(handle);
}

void Pools::set_current(int device, PoolHandle handle) {
  require(at(handle).device == device);
  devices_[device].current_pool = handle;
}

void Pools::set_access(PoolHandle handle, int device, bool may_access) {
  Pool& pool = at(handle);
  require(may_access || device != pool.device, Error::InvalidDevice);
  pool.access = may_access ? pool.access | granted_to(device) : pool.access & ~granted_to(device);
  for (const auto& [base, share] : shares_) {
    if (share.pool.get() == &pool) backend_.find(base)->origin.access = pool.access;
  }
}

void Pools::reset(int device) {
  std::erase_if(shares_, [&](const auto& entry) { return entry.second.pool->device == device; });
  std::erase_if(pools_, [&](const auto& entry) { return entry.second->device == device; });
  pools_[default_of(device)] = std::make_shared<Pool>(Pool{.device = device, .is_default = true});
  devices_[device].current_pool = default_of(device);
}

DeviceAddress Pools::allocate(PoolHandle handle, uint64_t size, const Call& call) {
  Pool& pool = at(handle);
  const DeviceAddress base = memory_.allocate(size, pool.device, pool.access, call);
  shares_[base] = {pools_.at(handle), size};
  pool.used_bytes += size;
  pool.most_used_bytes = std::max(pool.most_used_bytes, pool.used_bytes);
  return base;
}

bool Pools::remove(DeviceAddress base) {
  const auto share = shares_.extract(base);
  if (share) share.mapped().pool->used_bytes -= share.mapped().size;
  return !share.empty();
}

}  // namespace warpfuzz::device
