#include "device/checks/flag_order.hpp"

#include <algorithm>

namespace warpfuzz::device {

bool FlagOrder::is_signal(const Access& own, const Access& other) {
  const Operation& self = *own.operation;
  const Operation& partner = *other.operation;
  if (own.kind == AccessKind::AtomicRead &&
      (other.kind == AccessKind::AtomicWrite || (is_write(other.kind) && partner.may_set_flag)))
    return true;
  if (is_exchange(own, other)) return is_write(other.kind);
  // The footprint of a kernel that waited does not say which of its accesses came before a partner's.
  const bool overlapped =
      self.was_suspended() && (partner.ticket.tick > self.ticket.tick || partner.is_suspended);
  return overlapped && is_atomic(own.kind) && (is_write(own.kind) || is_write(other.kind));
}

bool FlagOrder::is_exchange(const Access& own, const Access& other) {
  return own.operation->kind == Operation::Kind::Transfer && other.operation->was_suspended() &&
         is_atomic(other.kind);
}

void FlagOrder::add_sender(const Operation& sender, Clock& clock) const {
  if (clock.covers(sender.ticket)) return;
  clock.join(sender.clock);
  for (const auto& [queue, received] : received_) {
    if (is_known_to(received, sender)) clock.join(received.clock);
  }
}

void FlagOrder::pass_on(const Operation& receiver, const Clock& received) {
  received_.try_emplace(receiver.ticket.queue, Received{.first = receiver.ticket})
      .first->second.clock.join(received);
}

bool FlagOrder::orders(const Operation& earlier, const Operation& later) const {
  return told_host_.covers(earlier.ticket) || std::ranges::any_of(received_, [&](const auto& entry) {
           return is_known_to(entry.second, later) && entry.second.clock.covers(earlier.ticket);
         });
}

}  // namespace warpfuzz::device
