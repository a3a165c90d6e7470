#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "backend/gpu/driver.hpp"
#include "backend/gpu/gpu.hpp"

namespace warpfuzz::gpu {

/// A launch, as findings speak of it.
struct Launched {
  const KernelInfo* kernel = nullptr;
  LaunchShape shape;
  uint32_t serial = 0;
};

/// An event of the driver's.
using Stamp = std::shared_ptr<void>;

/// Records an event in `stream`.
Stamp record_stamp(CUstream stream);
double seconds_between(const Stamp& start, const Stamp& end);

/// Gives each queue that has pending work a stream of the driver's, and turns the order that the core asks
/// for into waits for events. Each stream writes to host memory which kernel it has finished, which can still
/// be read after a fault and during a hang.
class Queues {
 public:
  /// The next operation is `ticket`. It follows the earlier ones of its queue, and `after`.
  void enter(Ticket ticket, std::span<const Ticket> after);
  /// Gives the stream of the next operation. `is_private` promises that the host can neither see nor disturb
  /// it.
  CUstream stream(bool is_private = false);
  /// Call it just after the launch.
  void launched(const KernelInfo& kernel, const LaunchShape& shape);
  Stamp stamp();

  bool have_ended(std::span<const Ticket> tickets);
  void wait(std::span<const Ticket> tickets);
  void drain();
  bool is_idle();

  /// The first unfinished launch of each queue, the earliest first. Any thread may ask.
  std::vector<Launched> running() const;
  std::optional<Launched> last_launch() const { return last_launch_; }

 private:
  struct Stream {
    CUstream handle = nullptr;
    volatile uint32_t* finished = nullptr;  ///< The serial of its last finished launch.
  };
  struct Mark {
    uint64_t tick;
    Stamp stamp;
  };
  struct Queue {
    Stream stream;
    uint64_t done = 0;  ///< The host knows that it has got this far.
    uint64_t last = 0;
    bool all_private = true;
    std::deque<Mark> marks;
    std::map<uint64_t, uint64_t> followed;  ///< How far it has waited for other queues.
    std::deque<Launched> launches;
  };
  using Active = std::map<uint64_t, Queue>;

  Stream take_stream();
  Active::iterator pending(Ticket ticket);
  static const Mark& mark_after(Queue& queue, uint64_t tick);
  void finish(Active::iterator entry);
  void owe_wait(Active::iterator entry);
  void pay_owed_wait();

  mutable std::mutex mutex_;  ///< It guards changes to `active_` and its launches.
  Active active_;
  Queue* current_ = nullptr;
  /// A queue that the host believes to be complete. As long as later work goes behind it, nobody can tell,
  /// which saves a round trip for each upload.
  std::optional<uint64_t> owed_;
  CUevent owed_until_ = nullptr;
  std::vector<Stream> idle_;
  std::span<uint32_t> unused_slots_;
  uint32_t serial_ = 0;
  std::optional<Launched> last_launch_;
};

}  // namespace warpfuzz::gpu
