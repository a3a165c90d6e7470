#pragma once

#include <map>
#include <span>
#include <vector>

#include "device/streams/clock.hpp"

namespace warpfuzz::device {

/// Which operations are pending: enqueued, but not yet known by the host to be complete. Host threads
/// synchronise in ways that the core cannot see, so what one of them has waited for is complete for all.
class PendingWork {
 public:
  QueueId new_queue() { return ++last_queue_; }
  /// Starts an operation, and adds it to `clock`.
  Ticket advance(QueueId queue, Clock& clock);
  /// `tickets` come from `all` or `covered_by`.
  void complete(std::span<const Ticket> tickets);

  bool is_idle() const { return busy_.empty(); }
  bool contains(Ticket ticket) const;
  /// The last pending operation of each queue.
  std::vector<Ticket> all() const;
  /// Gives the last pending operation of each queue among those that `clock` covers.
  std::vector<Ticket> covered_by(const Clock& clock) const;
  /// Gives a clock that covers all pending work.
  Clock as_clock() const;
  /// Whether `clock` covers every pending operation. It says no rather than look at many queues.
  bool is_surely_covered_by(const Clock& clock) const;
  /// Empties a clock that is known to cover nothing pending, so that dead queues do not pile up in it.
  void clear_if_complete(Clock& clock) const;

 private:
  struct Progress {
    uint64_t completed;
    uint64_t last;
  };

  std::map<QueueId, Progress> busy_;  ///< The queues that have pending work.
  QueueId last_queue_ = 0;
  uint64_t last_tick_ = 0;
};

}  // namespace warpfuzz::device
