#pragma once

#include <driver_types.h>

#include <algorithm>
#include <map>
#include <memory>
#include <unordered_map>

#include "backend/backend.hpp"
#include "device/api_error.hpp"

namespace warpfuzz::runtime {

/// What a program can read back of its memory pools. Their memory is ordinary device memory, and no pool
/// keeps any in reserve.
class Pools {
 public:
  struct Pool {
    std::map<cudaMemPoolAttr, int> may_reuse;  ///< The policies that have been set. All start as allowed.
    uint64_t release_threshold = 0;
    uint64_t used_bytes = 0;
    uint64_t most_used_bytes = 0;
  };

  /// It is no handle that `new_handle` gives.
  static cudaMemPool_t default_handle() { return reinterpret_cast<cudaMemPool_t>(uintptr_t{0x10}); }

  void create(cudaMemPool_t handle) { pools_[handle] = std::make_shared<Pool>(); }

  void require_live(cudaMemPool_t handle) const { require(pools_.contains(handle)); }

  Pool& at(cudaMemPool_t handle) {
    require_live(handle);
    return *pools_.at(handle);
  }

  void add(cudaMemPool_t handle, DeviceAddress base, uint64_t size) {
    Pool& pool = at(handle);
    shares_[base] = {pools_.at(handle), size};
    pool.used_bytes += size;
    pool.most_used_bytes = std::max(pool.most_used_bytes, pool.used_bytes);
  }

  /// `base` need not have come from a pool.
  void remove(DeviceAddress base) {
    if (const auto share = shares_.extract(base)) share.mapped().pool->used_bytes -= share.mapped().size;
  }

  /// Its allocations may outlive it.
  void destroy(cudaMemPool_t handle) {
    require(handle != default_handle() && pools_.erase(handle) == 1);
    if (current == handle) current = default_handle();
  }

  cudaMemPool_t current = default_handle();  ///< What `cudaMallocAsync` takes from.

 private:
  struct Share {
    std::shared_ptr<Pool> pool;
    uint64_t size;
  };

  std::map<cudaMemPool_t, std::shared_ptr<Pool>> pools_ = {{default_handle(), std::make_shared<Pool>()}};
  std::unordered_map<DeviceAddress, Share> shares_;
};

}  // namespace warpfuzz::runtime
