#pragma once

#include <functional>
#include <list>

#include "device/host_threads.hpp"
#include "device/streams/unfinished_work.hpp"

namespace warpfuzz::device {

/// Runs host functions, one at a time, on a thread of the core's. A function can tell any thread that the
/// work before it is complete, so running one counts as a synchronisation.
///
/// Functions are therefore held back for as long as the program gets on without them: the host cannot have
/// had a signal from one that has not run, so races with the work before it are still seen. A function is
/// *due* when other work must follow it or the host may be waiting for it. Running one early can hide a race,
/// but never invents one. Every member needs the core locked, once.
class HostFunctions {
 public:
  HostFunctions(Platform& platform, UnfinishedWork& unfinished)
      : platform_(platform), unfinished_(unfinished) {}

  /// `before` covers all that the task follows.
  void hold(Task& task, Clock before);
  /// The calling thread has enqueued work, so it was not waiting.
  void note_submission();
  /// Makes those due that `clock` covers, or all without one.
  void make_due(const Clock* clock);
  /// Waits for one due function to end, but not for one that seems to wait for the caller. True if the core
  /// was unlocked meanwhile.
  bool wait_briefly();

  size_t size() const { return held_.size(); }
  /// Whether a due function could start, and none is running.
  bool is_about_to_run();
  bool is_serving() const { return serving_; }

 private:
  struct Held {
    Task* task;
    Clock before;
    uint64_t submission;
    bool is_due = false;
  };

  std::list<Held>::iterator next_to_run();
  void serve();
  void run(const Held& held);
  bool host_seems_to_wait();

  Platform& platform_;
  UnfinishedWork& unfinished_;
  std::list<Held> held_;  ///< The oldest is first. A function stays here while it runs.
  uint64_t submissions_ = 0;
  uint64_t ended_ = 0;
  HostThread submitter_;
  HostThread server_;
  bool host_has_spun_ = false;
  bool serving_ = false;
  bool is_running_ = false;
  bool is_slow_ = false;  ///< The running function has outlasted a caller's patience.
};

}  // namespace warpfuzz::device
