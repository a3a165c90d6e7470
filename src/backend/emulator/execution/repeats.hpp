#pragma once

#include <deque>

#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::emulator {

/// Remembers the latest launches that changed nothing, as those of a timing loop do from its second turn on.
/// On the plain schedule, such a launch does just the same again for as long as its memory stays as it is.
class Repeats {
 public:
  explicit Repeats(Machine& machine) : machine_(machine) {}

  /// Gives the result of a launch that need not be run again, or null.
  const OperationResult* find(const LaunchRequest& request) const;
  /// Call it after a launch's first step, while that still has its records. `request` is null if it had a
  /// finding.
  void note(Launch& launch, const LaunchRequest* request, const OperationResult& result);
  /// Call it when anything changes that launches depend on, but for the contents of memory and what is freed.
  void forget() { launches_.clear(); }

 private:
  struct Used {
    DeviceAddress base;
    uint64_t version;
    AccessMask access;
  };
  struct Known {
    LaunchRequest request;  ///< Its parameters are gone, and are kept beside it.
    std::vector<std::byte> parameters;
    uint64_t frees;
    std::vector<Used> allocations;
    OperationResult result;
  };

  bool are_allowed() const;
  bool still_holds(const Known& known) const;

  Machine& machine_;
  std::deque<Known> launches_;  ///< The latest is the first.
};

}  // namespace warpfuzz::emulator
