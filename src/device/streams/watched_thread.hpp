#pragma once

#include <sys/types.h>

#include <chrono>

namespace warpfuzz::runtime {

/// What one thread can learn of another, which may have ended.
class WatchedThread {
 public:
  static WatchedThread calling();

  /// Zero once the thread has ended.
  std::chrono::nanoseconds cpu_time() const;
  /// Whether it waits for something other than a processor or a disk. Also true if that cannot be told.
  bool is_asleep() const;
  /// Whether it waits on a lock or a condition, with no time limit. Also true if that cannot be told.
  bool waits_for_a_thread() const;

 private:
  pid_t id_ = 0;
  clockid_t clock_ = 0;
};

}  // namespace warpfuzz::runtime
