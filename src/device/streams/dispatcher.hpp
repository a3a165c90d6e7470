#pragma once

#include <list>

#include "device/streams/host_functions.hpp"
#include "device/streams/stalls.hpp"

namespace warpfuzz::device {

/// Decides when each operation is executed. Nearly all are executed within the call that enqueues them. A
/// host function, a kernel that waits for something outside itself, and whatever follows either become tasks.
/// A thread that waits for the device executes those; while none does, a thread of the core's attends to
/// them.
///
/// Every member needs the core locked, once. Those that give a `bool` say whether they unlocked it meanwhile.
class Dispatcher {
 public:
  explicit Dispatcher(Platform& platform) : platform_(platform), host_functions_(platform, unfinished_) {}

  /// Fails the device, and waits until the core's threads have left. It must come before the destructor.
  void shut_down();
  /// After a fault, lets the host functions run. It leaves one that is stuck for seconds, since the caller
  /// may hold a lock that the function needs.
  void wait_out_host_functions();

  bool is_idle() const { return unfinished_.empty(); }
  /// Whether `clock` covers work that has not been executed to its end.
  bool blocks(const Clock& clock) const { return !unfinished_.empty() && unfinished_.blocks(clock); }
  /// Takes anything but a graph. With `stages`, a pageable source is read now even if the copy must wait.
  void submit(const Work& work, const StreamPosition& position, bool stages);
  /// Call it at the end of each call that has submitted work, which may have woken a kernel.
  void end_submission(const Call& call);
  /// The host has been told that work is not ready, so it may be waiting in a loop.
  void note_query() { queried_at_ = std::chrono::steady_clock::now(); }

  /// Executes the tasks that `clock` covers, or all without one, as far as that needs no long wait.
  bool hurry(const Clock* clock);
  /// The same, but it waits for as long as it takes. A deadlock is reported, and fails the device.
  bool finish(const Clock* clock, const Call& call);

 private:
  /// A thread that is inside `hurry` or `finish`.
  struct Waiter {
    HostThread thread;
    const Clock* clock;
    bool is_patient;
  };

  bool is_blocked(const Clock* clock) const {
    return clock == nullptr ? !unfinished_.empty() : blocks(*clock);
  }
  bool has_room_for(const Action& action) const;
  void add_device_task(Task task);
  void advance();
  bool advance(Task& task, Resume when);
  std::vector<Task*> suspended_kernels();
  bool may_be_helped_from_outside(bool is_alone);
  bool is_every_other_thread_blocked() const;
  void handle_stall(Stalls::Host host, const Call* waiting_call);
  void attend();

  Platform& platform_;
  UnfinishedWork unfinished_;
  HostFunctions host_functions_;
  Stalls stalls_;
  std::list<Waiter> waiters_;
  std::chrono::steady_clock::time_point queried_at_;
  bool attending_ = false;
  bool has_left_a_function_ = false;
};

}  // namespace warpfuzz::device
