#pragma once

#include <unordered_map>
#include <vector>

#include <optional>
#include "backend/emulator/checks/stamp.hpp"
#include "backend/emulator/execution/warp.hpp"

namespace warpfuzz::checks {

/// The `fence.proxy.async` instructions that a launch's threads have executed.
class ProxyFences {
 public:
  enum Covers : uint8_t {
    SharedLoads = 1,
    SharedStores = 2,
    Global = 4,
    Shared = SharedLoads | SharedStores
  };

  void add(emulator::Warp& warp, emulator::LaneMask lanes, uint8_t covers);
  /// Gives the time of the first fence that the access's own thread has put after it, if there is one.
  std::optional<AccessTime> first_after(const AccessTime& access, Covers what) const;
  void forget_shared_memory_of(emulator::Block& block);

 private:
  struct Fence {
    uint32_t clock;
    emulator::LaneMask lanes;
    uint8_t covers;
  };

  std::unordered_map<uint64_t, std::vector<Fence>> of_warps_;
};

}  // namespace warpfuzz::checks
