#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>
#include "backend/request.hpp"

namespace warpfuzz::device {

/// A vector clock: the latest operation of each queue that happens before some point.
///
/// Every stream, event and graph node has one, and each may name every stream. So clocks are trees that share
/// their equal parts: a copy costs nothing, and a join only what is news to both sides.
class Clock {
 public:
  /// It must hold for all that happens before a ticket if it holds for that ticket.
  using Predicate = std::function<bool(Ticket)>;

  /// Zero if the clock holds nothing of that queue.
  uint64_t tick_of(QueueId queue) const;
  bool covers(Ticket ticket) const { return tick_of(ticket.queue) >= ticket.tick; }

  /// Adds a new operation, which follows all that the clock covers and all that came before on its queue.
  void add(Ticket ticket);
  void join(const Clock& other);

  /// The tickets for which `is_known` does not hold, in the order of their queues.
  std::vector<Ticket> tickets_beyond(const Predicate& is_known) const;
  /// An operation that follows all the others, if the clock knows of one. It does after `add`.
  const Ticket* latest() const;

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree merged(const Tree& mine, const Tree& theirs, const Clock* my_clock, const Clock* their_clock);

  Tree root_;
};

}  // namespace warpfuzz::device
