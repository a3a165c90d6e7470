#pragma once

#include "device/checks/host_polls.hpp"
#include "device/checks/managed_ownership.hpp"
#include "device/checks/stream_races.hpp"

namespace warpfuzz::device {

/// The checkers that judge operations against each other and against the host. The rest of the core knows
/// only this class.
class StreamCheckers {
 public:
  StreamCheckers(Backend& backend, Reporter& reporter, Memory& memory, PendingWork& pending,
                 bool report_same_value_stores);
  StreamCheckers(const StreamCheckers&) = delete;
  StreamCheckers& operator=(const StreamCheckers&) = delete;
  ~StreamCheckers();

  bool find_races() const { return reporter_.wants(FindingKind::StreamRace); }
  /// Whether the values that a kernel stores would be looked at.
  bool compare_stores_of(const Operation& kernel) const;
  ManagedOwnership& managed() { return managed_; }

  /// A copy or memset is about to write host memory.
  void before_host_write(std::span<const TouchedRange> ranges, const Call& call);
  /// `host_waits` says that the host will know it to be complete before it can touch anything.
  void on_transfer(const SharedOperation& transfer, std::span<const TouchedRange> ranges, bool host_waits);
  /// A kernel has ended well, or has been suspended.
  void on_kernel_step(const SharedOperation& kernel, const OperationResult& result);
  void on_pool_event(const SharedOperation& event, DeviceAddress base, uint64_t size);
  void on_query() { polls_.note_query(); }
  void on_free(DeviceAddress base);
  /// Marks the operations up to these tickets as complete. Without a `call`, nothing is reported.
  void complete(std::span<const Ticket> tickets, const Call* call);
  void begin_case();

  FaultVerdict judge(const HostFault& fault);
  void close_after_step(DeviceAddress address);
  /// Opens the pages that a correct program may use. It allocates nothing, so a signal handler may call it.
  void open_shared_pages();

 private:
  void observe(const SharedOperation& operation, std::span<const TouchedRange> ranges, bool host_waits,
               const OperationResult& result);
  void tell_host(const Clock& work, const Call* call);
  std::vector<TouchedRange> in_host_memory(std::span<const TouchedRange> ranges) const;
  FaultVerdict judge_watched(HostBlock& block, const HostFault& fault);
  void drop_opened_watches();
  void stop_trapping_if_idle();

  Backend& backend_;
  Reporter& reporter_;
  Memory& memory_;
  PendingWork& pending_;
  StreamRaces races_;
  HostWatch host_watch_;
  HostPolls polls_;
  ManagedOwnership managed_;
  bool has_opened_pages_ = false;
  uint64_t steps_left_ = 0;
};

}  // namespace warpfuzz::device
