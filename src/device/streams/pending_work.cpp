#include "device/streams/pending_work.hpp"

#include <algorithm>

namespace warpfuzz::device {

Ticket PendingWork::advance(QueueId queue, Clock& clock) {
  Progress& progress = busy_.try_emplace(queue, Progress{.completed = last_tick_}).first->second;
  const Ticket ticket = {queue, progress.last = ++last_tick_};
  clock.add(ticket);
  return ticket;
}

void PendingWork::complete(std::span<const Ticket> tickets) {
  for (const Ticket ticket : tickets) {
    const auto found = busy_.find(ticket.queue);
    found->second.completed = ticket.tick;
    if (found->second.last == ticket.tick) busy_.erase(found);
  }
}

bool PendingWork::contains(Ticket ticket) const {
  const auto found = busy_.find(ticket.queue);
  return found != busy_.end() && ticket.tick > found->second.completed;
}

std::vector<Ticket> PendingWork::all() const {
  std::vector<Ticket> tickets;
  tickets.reserve(busy_.size());
  for (const auto& [queue, progress] : busy_) tickets.push_back({queue, progress.last});
  return tickets;
}

Clock PendingWork::as_clock() const {
  Clock work;
  for (const Ticket ticket : all()) {
    Clock one;
    one.add(ticket);
    work.join(one);
  }
  return work;
}

std::vector<Ticket> PendingWork::covered_by(const Clock& clock) const {
  return clock.tickets_beyond([this](Ticket ticket) { return !contains(ticket); });
}

bool PendingWork::is_surely_covered_by(const Clock& clock) const {
  constexpr size_t kMaxQueues = 16;
  const auto is_covered = [&](const auto& entry) { return clock.covers({entry.first, entry.second.last}); };
  return busy_.size() <= kMaxQueues && std::ranges::all_of(busy_, is_covered);
}

void PendingWork::clear_if_complete(Clock& clock) const {
  const Ticket* latest = clock.latest();
  if (is_idle() || (latest != nullptr && !contains(*latest))) clock = {};
}

}  // namespace warpfuzz::device
