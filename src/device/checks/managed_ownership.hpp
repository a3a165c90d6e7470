#pragma once

#include <map>
#include <optional>

#include "device/checks/faults.hpp"
#include "device/checks/operation.hpp"
#include "device/memory/host_block.hpp"

namespace warpfuzz::device {

/// Finds host accesses to managed memory on a device without concurrent managed access. Such a device owns
/// all of it from any launch until the host has synchronised, whether or not the kernel uses it.
class ManagedOwnership {
 public:
  struct Attachment {
    bool to_host = false;
    std::optional<QueueId> stream;  ///< Only this stream's kernels take the block.
  };

  ManagedOwnership(Backend& backend, Reporter& reporter, const PendingWork& pending, bool enabled)
      : backend_(backend), reporter_(reporter), pending_(pending), enabled_(enabled) {}

  /// Whether this checker decides if the block's pages are open.
  bool governs(const HostBlock& block) const { return enabled_ && block.kind() == MemoryKind::Managed; }
  /// Adds a block, or changes its attachment.
  void attach(HostBlock& block, Attachment attachment);
  void remove(DeviceAddress base) { blocks_.erase(base); }

  void launched(const SharedOperation& launch);
  /// Hands back what no pending kernel holds any longer.
  void synchronized();
  FaultVerdict judge(HostBlock& block, const HostFault& fault);

 private:
  struct State {
    HostBlock* block = nullptr;
    Attachment attachment;
    bool closed = false;
  };

  const Operation* owner(const State& state) const;
  void update(State& state);

  Backend& backend_;
  Reporter& reporter_;
  const PendingWork& pending_;
  bool enabled_;
  std::map<DeviceAddress, State> blocks_;
  /// It holds each queue's last launch while that is pending.
  std::map<QueueId, SharedOperation> last_launches_;
};

}  // namespace warpfuzz::device
