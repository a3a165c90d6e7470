#include "device/streams/unfinished_work.hpp"

#include <algorithm>

namespace warpfuzz::device {

bool UnfinishedWork::blocks(const Clock& clock) const {
  return std::ranges::any_of(
      queues_, [&](const auto& queue) { return clock.covers(queue.second.front().operation->ticket); });
}

bool UnfinishedWork::contains(Ticket ticket) const {
  const auto found = queues_.find(ticket.queue);
  return found != queues_.end() && found->second.front().operation->ticket.tick <= ticket.tick;
}

bool UnfinishedWork::is_ready(Task& task) const {
  if (task.is_ready || contains(task.blocker)) return task.is_ready;
  const Operation& own = *task.operation;
  for (const auto& [queue, tasks] : queues_) {
    task.blocker = tasks.front().operation->ticket;
    if (task.blocker != own.ticket && (queue == own.ticket.queue || own.clock.covers(task.blocker)))
      return false;
  }
  return task.is_ready = true;
}

std::vector<Task*> UnfinishedWork::firsts() {
  std::vector<Task*> tasks;
  tasks.reserve(queues_.size());
  for (auto& [queue, queued] : queues_) tasks.push_back(&queued.front());
  std::ranges::sort(tasks, {}, [](const Task* task) { return task->operation->ticket.tick; });
  return tasks;
}

Task& UnfinishedWork::add(Task task) {
  ++size_;
  std::deque<Task>& queue = queues_[task.operation->ticket.queue];
  return queue.emplace_back(std::move(task));
}

void UnfinishedWork::remove(const Task& task) {
  const auto queue = queues_.find(task.operation->ticket.queue);
  queue->second.pop_front();
  if (queue->second.empty()) queues_.erase(queue);
  --size_;
  changed.notify_all();
}

}  // namespace warpfuzz::device
