#pragma once

#include <sys/types.h>

#include <ctime>

namespace warpfuzz {

/// Measures the time that another process runs or is blocked, but not the time that it waits for a core. So a
/// busy machine makes no hang, and a deadlock still does.
class WorkClock {
 public:
  explicit WorkClock(pid_t process);

  pid_t process() const { return process_; }
  /// Forgets the time so far.
  void restart();
  /// Returns how many of the `elapsed` seconds since the last call count. Call it many times a second.
  double lap(double elapsed);

 private:
  double cpu_seconds() const;
  bool is_runnable() const;

  pid_t process_;
  clockid_t clock_ = CLOCK_MONOTONIC;
  double counted_cpu_seconds_ = 0;
};

}  // namespace warpfuzz
