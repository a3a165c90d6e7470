#pragma once

#include <condition_variable>
#include <deque>
#include <map>

#include "device/platform.hpp"

namespace warpfuzz::device {

/// An operation that could not be executed to its end within the call that enqueued it.
struct Task {
  Action action;
  SharedOperation operation;
  std::vector<std::byte> staged_source;
  Platform::Outcome suspension;  ///< It is set while the task is a suspended kernel.
  bool is_ready = false;         ///< All that it follows has been executed.
  Ticket blocker;                ///< What was last seen to keep it from being ready.

  bool is_host_function() const { return std::holds_alternative<HostFunction>(action); }
};

/// The tasks of each queue. A task stays until it has ended, and references to it stay valid for as long.
class UnfinishedWork {
 public:
  bool empty() const { return queues_.empty(); }
  size_t size() const { return size_; }
  /// Whether `clock` covers a task.
  bool blocks(const Clock& clock) const;
  bool is_ready(Task& task) const;
  /// The first task of each queue, in the order of their tickets.
  std::vector<Task*> firsts();
  const std::map<QueueId, std::deque<Task>>& queues() const { return queues_; }

  Task& add(Task task);
  /// The task must be the first of its queue.
  void remove(const Task& task);

  /// It is notified when a task ends or becomes due, and is waited on with the core's mutex.
  std::condition_variable_any changed;

 private:
  bool contains(Ticket ticket) const;

  std::map<QueueId, std::deque<Task>> queues_;
  size_t size_ = 0;
};

}  // namespace warpfuzz::device
