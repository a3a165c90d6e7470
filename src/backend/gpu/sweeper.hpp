#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "backend/gpu/driver.hpp"

namespace warpfuzz::gpu {

/// Does the device's housekeeping in one launch, on a stream of its own: each launch costs about as much as a
/// small case. The ranges of one sweep must not overlap, and nothing pending may use them.
class Sweeper {
 public:
  Sweeper();

  /// Asks whether a range still holds nothing but poison.
  void check(DeviceAddress begin, DeviceAddress end) { add({begin, end, Action::Check}); }
  void poison(DeviceAddress begin, DeviceAddress end) { add({begin, end, Action::Poison}); }
  /// Moves each 16 bytes that are not all zero to their place in `pinned`, and leaves zeros.
  void collect(DeviceAddress begin, DeviceAddress end, const void* pinned) {
    add({begin, end, Action::Collect, device_pointer(pinned) - begin});
  }

  /// Does what has been asked for, and waits. False if a check failed.
  bool run();
  /// The first byte of a range that is not poison. It is slow.
  std::optional<DeviceAddress> first_damage(DeviceAddress begin, DeviceAddress end) const;

  static std::string_view ptx();

 private:
  enum class Action : uint64_t { Check, Poison, Collect };
  struct Task {
    DeviceAddress begin;
    DeviceAddress end;
    Action action;
    uint64_t shift = 0;
  };

  void add(const Task& task);
  void launch(std::span<const Task> tasks);

  CUstream stream_ = nullptr;
  CUfunction kernel_ = nullptr;
  volatile uint32_t* damaged_;
  std::vector<Task> tasks_;
};

}  // namespace warpfuzz::gpu
