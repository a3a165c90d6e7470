#pragma once

#include <list>
#include <set>
#include <unordered_set>

#include <functional>
#include "device/checks/host_watch.hpp"

namespace warpfuzz::device {

/// Tells a host that polls a kernel's flag from one that reads a result too early. A *flag* is any pinned or
/// managed byte that a pending kernel has stored atomically or as `volatile`.
///
/// The kernel has already run, so a poll would succeed at once and look like any other read. The host is
/// therefore shown the flag's old value, as it might be on a GPU. If one instruction then reads one address
/// again, the host polls: it gets the new value, and may use all that came before the kernel. A host that
/// reads an atomic sum once has raced. One look at a flag that is simply set is no mistake.
class HostPolls {
 public:
  /// `on_poll` hears of the work that the host has learnt to be done.
  HostPolls(Backend& backend, Reporter& reporter, const Memory& memory, const PendingWork& pending,
            std::function<void(const Clock&)> on_poll)
      : backend_(backend),
        reporter_(reporter),
        memory_(memory),
        pending_(pending),
        on_poll_(std::move(on_poll)) {}

  /// Watches the flags that a kernel has stored. False if the host must be taken to poll them.
  bool watch(const SharedOperation& kernel, std::span<const TouchedRange> flags,
             const OperationResult& result);
  /// Gives nothing if the fault is not on a flag.
  std::optional<FaultVerdict> judge(const HostFault& fault);
  /// Brings back the new values that `judge` has hidden for one instruction.
  void end_step();
  /// Stops watching the kernels that are complete. With `reports`, a read that was no poll is a finding.
  void synchronized(bool reports);
  /// The host is asking how far the work has got, so what it has read so far was only progress.
  void note_query() { early_read_.reset(); }

  bool empty() const { return signals_.empty(); }
  /// It allocates nothing, and `assume_polling` must follow.
  void open_pages() const;
  /// Gives up on all flags, and counts that.
  void assume_polling();
  void begin_case() { polled_flags_.clear(); }

 private:
  struct Flag {
    HostBlock* block;
    TouchedRange range;
    std::vector<std::byte> before;
  };
  struct Signal {
    SharedOperation kernel;
    Ticket first;  ///< The flags' old values are from before this, the first of a run of such kernels.
    bool is_sum;
    std::vector<Flag> flags;
  };
  struct EarlyRead {
    Ticket kernel;
    Finding finding;
  };

  bool repeats_last_signal(const Operation& kernel, std::span<const TouchedRange> flags) const;
  FaultVerdict judge_read(const Signal& signal, Flag& flag, const HostFault& fault);
  /// Without an address, it does so for all flags.
  void accept_polling(std::optional<DeviceAddress> polled);
  static void stop(const Signal& signal);
  static void swap_values(Flag& flag);

  Backend& backend_;
  Reporter& reporter_;
  const Memory& memory_;
  const PendingWork& pending_;
  std::function<void(const Clock&)> on_poll_;
  std::list<Signal> signals_;  ///< The oldest is first.
  std::set<std::pair<uintptr_t, DeviceAddress>>
      reads_;  ///< Each is an instruction and the address that it read.
  std::optional<EarlyRead> early_read_;
  std::vector<Flag*> hidden_;
  /// A host that has polled a flag may later be content with its first look. These are the starts of such
  /// flags.
  std::unordered_set<DeviceAddress> polled_flags_;
};

}  // namespace warpfuzz::device
