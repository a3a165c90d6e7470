#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <vector>

namespace warpfuzz::device {

/// What one thread can learn of another, which may have ended.
class HostThread {
 public:
  HostThread() = default;
  explicit HostThread(pid_t id) : id_(id) {}
  static HostThread calling();

  bool operator==(const HostThread& other) const { return id_ == other.id_; }
  /// It is zero once the thread has ended, and unless this object came from `calling`.
  std::chrono::nanoseconds cpu_time() const;
  /// Whether it waits for something other than a processor or a disk. It is also true if that cannot be told.
  bool is_asleep() const;
  /// Whether it is known to wait on a lock or a condition, with no time limit, other than on the lock at
  /// `except`.
  bool waits_for_a_thread(const void* except) const;

 private:
  pid_t id_ = 0;
  clockid_t clock_ = 0;
};

/// The threads that may run the program's code, but for the calling one. If they cannot be listed, it gives
/// one of which nothing is known.
std::vector<HostThread> other_program_threads();
/// Says whether a thread is the tool's own, and so neither touches the program's memory nor makes CUDA calls.
void set_own_thread(HostThread thread, bool is_own);
/// Whether the program handles a signal that may come at any time, such as a timer's.
bool has_asynchronous_handler();
/// Declares the signal handlers that are installed now to be the tool's own.
void adopt_signal_handlers();
/// Runs `body` on a detached thread of the tool's own, which takes none of the program's signals.
void start_own_thread(std::function<void()> body);

}  // namespace warpfuzz::device
