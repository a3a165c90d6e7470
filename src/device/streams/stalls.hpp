#pragma once

#include <chrono>

#include "device/streams/unfinished_work.hpp"

namespace warpfuzz::device {

/// Decides what becomes of suspended kernels when no task can go on. If no host thread can act either, that
/// is a deadlock at once. Otherwise the host may yet launch a kernel or store a flag, and gets time to do so.
class Stalls {
 public:
  enum class Verdict : uint8_t {
    Wait,
    RunOn,  ///< The kernels that are not provably stuck should run on, since their waits may have bounds.
    Deadlock,
  };
  enum class Host : uint8_t {
    Blocked,        ///< Every thread waits for the device, or for another thread.
    PartlyBlocked,  ///< One waits for the device, by a call or by queries, and some thread can still act.
    Elsewhere,      ///< None is known to wait for the device.
  };

  /// Something has happened that may lead to a kernel's being woken.
  void note_progress() { since_ = ran_on_at_ = Time::now(); }
  Verdict judge(std::span<Task* const> suspended, Host host);

 private:
  using Time = std::chrono::steady_clock;

  Time::time_point since_;
  Time::time_point ran_on_at_;
};

/// Names the parties to a deadlock other than the stuck kernels: the work that they hold up, and the host. It
/// is empty for one kernel that holds up nothing and waits for nothing of the host's.
std::string describe_parties(Backend& backend, const UnfinishedWork& unfinished, Stalls::Host host,
                             const Call* waiting_call);

}  // namespace warpfuzz::device
