#pragma once

#include <map>

#include "device/checks/operation.hpp"

namespace warpfuzz::device {

/// The order that operations in different queues give each other through flags in memory, where no stream or
/// event does. A kernel that loads a flag which another one stored may have waited for it, and so for all
/// that came before it. The order may be more than the program has, which can hide a race but never invents
/// one.
class FlagOrder {
 public:
  explicit FlagOrder(const PendingWork& pending) : pending_(pending) {}

  /// Whether `own`, which is being checked, may have learnt through the same bytes how far `other` had got.
  static bool is_signal(const Access& own, const Access& other);
  /// Whether two accesses to the same bytes are the flag itself: a copy or memset of what a kernel polls or
  /// publishes, if that kernel has ever waited.
  static bool is_exchange(const Access& own, const Access& other);

  /// Adds to `clock` all that a signal from `sender` tells of.
  void add_sender(const Operation& sender, Clock& clock) const;
  /// From now on, what follows `receiver` also follows `received`.
  void pass_on(const Operation& receiver, const Clock& received);
  /// Whether flags that earlier operations have received put `earlier` before `later`.
  bool orders(const Operation& earlier, const Operation& later) const;
  /// The host may have learnt that this work is done, so all that it enqueues from now on follows it.
  void tell_host(const Clock& work) { told_host_.join(work); }
  void clear() {
    received_.clear();
    told_host_ = {};
  }

 private:
  /// All that a queue has received counts from its first signal on.
  struct Received {
    Ticket first;
    Clock clock;
  };

  bool is_known_to(const Received& received, const Operation& operation) const {
    return operation.clock.covers(received.first) || !pending_.contains(received.first);
  }

  const PendingWork& pending_;
  std::map<QueueId, Received> received_;
  Clock told_host_;
};

}  // namespace warpfuzz::device
