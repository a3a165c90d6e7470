#pragma once

#include <list>
#include <map>
#include <span>
#include <tuple>

#include "device/checks/faults.hpp"
#include "device/checks/operation.hpp"
#include "device/memory/memory.hpp"

namespace warpfuzz::device {

/// Finds host accesses to pinned and managed bytes that pending work uses. What the device writes is closed
/// to the host by page protection; what it reads is hashed, and compared when the host synchronises.
///
/// No correct program touches a page that pending work writes whole. It may touch one that the work *shares*
/// with other bytes, so such a page is closed only while system calls are trapped.
class HostWatch {
 public:
  HostWatch(Backend& backend, Reporter& reporter) : backend_(backend), reporter_(reporter) {}

  /// Call it just after the access. Without `may_close`, only the host's writes are noticed.
  void watch(HostBlock& block, DeviceAddress begin, DeviceAddress end, const Access& access, bool may_close);
  /// The device is about to write these bytes, so compares those that are hashed one last time.
  void settle(DeviceAddress begin, DeviceAddress end, const Call& call);
  /// The device has written these bytes, so their hashes no longer count.
  void forget(DeviceAddress begin, DeviceAddress end);
  /// Ends the watch on each queue up to its ticket. `call` is the synchronisation; without one nothing is
  /// reported.
  void release(std::span<const Ticket> tickets, const Call* call);

  /// Gives nothing if no watch is on those very bytes.
  std::optional<FaultVerdict> judge(HostBlock& block, const HostFault& fault);

  bool closes_shared_pages() const { return shared_count_ != 0; }
  /// Opens the shared pages, or all. It allocates nothing, and `drop_shared_pages` must follow.
  void open_pages(bool all) const;
  void drop_shared_pages();

 private:
  enum class Method : uint8_t { Hash, WholePages, SharedPages };

  struct Watch {
    HostBlock* block;
    DeviceAddress begin;
    DeviceAddress end;
    Access access;
    uint64_t hash = 0;
    Method method = Method::Hash;
    bool active = true;
  };

  /// Active watches by the bit width of their size and then by address, so that a long one does not slow the
  /// search among short ones. A queue has one for each range: its latest.
  struct Index {
    using Key = std::tuple<int, DeviceAddress, DeviceAddress, QueueId>;
    static Key key_of(const Watch& watch);

    std::vector<Watch*> overlapping(DeviceAddress begin, DeviceAddress end, size_t at_most = SIZE_MAX) const;

    std::map<Key, Watch*> watches;
  };

  Method choose_method(const Watch& watch);
  void tolerate_reads(const Watch& watch);
  Index& index_of(const Watch& watch) { return watch.method == Method::Hash ? hashed_ : closed_; }
  void stop(Watch& watch);
  void compare(const Watch& watch, const Call& call);

  Backend& backend_;
  Reporter& reporter_;
  std::map<QueueId, std::list<Watch>> by_queue_;  ///< The oldest of each queue is first.
  Index hashed_;
  Index closed_;
  size_t shared_count_ = 0;
  uint64_t untrappable_tick_ = 0;  ///< The last operation for which system calls could not be trapped.
};

}  // namespace warpfuzz::device
