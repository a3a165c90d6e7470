#pragma once

#include <list>
#include <map>
#include <span>
#include <tuple>

#include "device/checks/faults.hpp"
#include "device/checks/operation.hpp"
#include "device/memory/memory.hpp"

namespace warpfuzz::runtime {

/// Finds host accesses to pinned and managed bytes that pending work uses. What the device writes is closed
/// to the host by page protection; what it reads is hashed, and compared when the host synchronises.
class HostWatch {
 public:
  HostWatch(Backend& backend, Reporter& reporter) : backend_(backend), reporter_(reporter) {}

  /// Call it just after the access. Without `may_close`, only the host's writes are noticed.
  void watch(HostBlock& block, DeviceAddress begin, DeviceAddress end, const Access& access, bool may_close);
  /// The device is about to write these bytes, so compares those that are hashed one last time.
  void settle(DeviceAddress begin, DeviceAddress end, const Call& call);
  /// The device has written these bytes, so their hashes no longer count.
  void forget(DeviceAddress begin, DeviceAddress end);
  /// Ends the watch on each timeline up to its moment. `call` is the synchronisation; without one nothing is
  /// reported.
  void release(std::span<const Moment> moments, const Call* call);

  FaultVerdict judge(HostBlock& block, const HostFault& fault);
  void begin_case();

 private:
  struct Watch {
    HostBlock* block;
    DeviceAddress begin;
    DeviceAddress end;
    Access access;
    uint64_t hash = 0;
    bool closes_pages = false;
    bool active = true;
  };

  /// Active watches by the bit width of their size and then by address, so that a long one does not slow the
  /// search among short ones. A timeline has one for each range: its latest.
  struct Index {
    using Key = std::tuple<int, DeviceAddress, DeviceAddress, TimelineId>;
    static Key key_of(const Watch& watch);

    std::vector<Watch*> overlapping(DeviceAddress begin, DeviceAddress end, size_t at_most = SIZE_MAX) const;

    std::map<Key, Watch*> watches;
  };

  void stop(Watch& watch);
  void compare(const Watch& watch, const Call& call);
  void report_access(const Watch& watch, const HostFault& fault);

  Backend& backend_;
  Reporter& reporter_;
  std::map<TimelineId, std::list<Watch>> by_timeline_;  ///< Oldest first.
  Index hashed_;
  Index closed_;
  uint64_t steps_left_ = 0;
};

}  // namespace warpfuzz::runtime
