#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "device/handles.hpp"
#include "device/memory/memory.hpp"

namespace warpfuzz::device {

/// The pools that stream-ordered memory comes from. Their memory is ordinary device memory but for who may
/// reach it, and no pool keeps any in reserve.
class Pools {
 public:
  struct Pool {
    int device = 0;
    AccessMask access = granted_to(device);
    bool is_default = false;
    std::map<int, int> may_reuse;  ///< The policies that have been set. All start as allowed.
    uint64_t release_threshold = 0;
    uint64_t used_bytes = 0;
    uint64_t most_used_bytes = 0;
  };

  Pools(Backend& backend, Memory& memory);

  PoolHandle create(int device);
  /// Its allocations may outlive it.
  void destroy(PoolHandle handle);
  Pool& at(PoolHandle handle);
  PoolHandle default_of(int device) const { return devices_[device].default_pool; }
  /// The pool that `cudaMallocAsync` takes from.
  PoolHandle current_of(int device) const { return devices_[device].current_pool; }
  void set_current(int device, PoolHandle handle);
  /// It holds for the pool's live allocations too.
  void set_access(PoolHandle handle, int device, bool may_access);
  void reset(int device);

  DeviceAddress allocate(PoolHandle handle, uint64_t size, const Call& call);
  /// Takes an allocation out of its pool's statistics. False if it came from no pool.
  bool remove(DeviceAddress base);

 private:
  struct OfDevice {
    PoolHandle default_pool = nullptr;
    PoolHandle current_pool = nullptr;
  };
  struct Share {
    std::shared_ptr<Pool> pool;
    uint64_t size;
  };

  Backend& backend_;
  Memory& memory_;
  std::vector<OfDevice> devices_;
  std::map<PoolHandle, std::shared_ptr<Pool>> pools_;
  std::unordered_map<DeviceAddress, Share> shares_;
};

}  // namespace warpfuzz::device
