#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>

#include "device/device.hpp"
#include "device/streams/watched_thread.hpp"

namespace warpfuzz::runtime {

/// Runs a host function on this thread, with the runtime unlocked. The function can tell any thread that the
/// work before it, which `clock` covers, is complete, so it counts as a synchronisation.
void run_host_function(Device& device, const HostFunction& function, const Call& call, const Clock& clock);

/// Holds host functions back for as long as the program gets on without them. The host cannot have had a
/// signal from a function that has not run, so the work before that function stays pending, and races with it
/// are seen.
///
/// A function runs, on a thread of the runtime's, when other work must follow it or the host may be waiting
/// for it. Running one early can hide a race, but never invents one. Every member needs the runtime locked,
/// once.
class HostFunctions {
 public:
  /// A call that blocks in CUDA too may wait for ever. Any other may hold a lock that the function needs, and
  /// so goes ahead of a function that has been stuck for seconds.
  enum class Patience : uint8_t { Limited, Endless };

  explicit HostFunctions(Device& device) : device_(device) {}
  HostFunctions(const HostFunctions&) = delete;
  HostFunctions& operator=(const HostFunctions&) = delete;
  ~HostFunctions();

  /// Adds the function to the lane's clock. If very many are outstanding it waits for them, unlocked.
  void hold(HostFunction function, Call call, Lane lane);
  /// The calling thread has enqueued work, so it was not waiting.
  void note_submission();

  /// Runs those that `clock` covers. True if it did so, for then the runtime was unlocked meanwhile.
  bool finish(const Clock& clock, Patience patience);
  bool finish_all(Patience patience);

 private:
  struct Held {
    HostFunction function;
    Call call;
    Clock before;
    Clock after;  ///< Covers the function too.
    Moment moment;
    uint64_t submission;
    bool due = false;
  };

  using Selection = std::function<bool(const Held&)>;

  void make_all_due();
  void serve();
  bool host_seems_to_wait();
  bool finish(const Selection& is_wanted, Patience patience);
  bool await(const Selection& is_wanted, Patience patience);

  Device& device_;
  std::list<Held> held_;  ///< Oldest first. A function stays here while it runs.
  std::condition_variable_any changed_;
  uint64_t submissions_ = 0;
  WatchedThread submitter_;
  bool host_has_spun_ = false;
  bool serving_ = false;
  WatchedThread server_;
  bool stuck_ = false;
  /// Once a function has been stuck, the later ones run within the calls that enqueue them.
  bool holds_back_ = true;
};

}  // namespace warpfuzz::runtime
