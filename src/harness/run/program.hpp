#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/child_process.hpp"

namespace warpfuzz::run {

/// `Program` is the user's program, started with the stand-in libraries and with this process's standard
/// streams. While this object lives, signals that ask this process to stop go to the program instead, and
/// this process adopts the descendants that lose their parents.
class Program {
 public:
  /// Throws a `Refusal` if it cannot be started.
  Program(const std::vector<std::string>& command, const std::string& exchange_folder);

  /// Sleeps until a child ends, a signal comes, or a fiftieth of a second has passed.
  void wait_briefly();
  /// Returns the status as `waitpid` gives it, or nothing while the program runs.
  std::optional<int> status() const { return status_; }
  bool was_interrupted() const { return interrupted_; }
  pid_t id() const { return child_.id(); }

  enum class Leftovers : uint8_t { None, Daemons, Jobs };
  /// Returns what the program has left running, once it has ended. A daemon has left the process group.
  Leftovers leftovers() const;
  /// Kills the program and all its descendants.
  void kill_all();

 private:
  /// While this lives, the signals that `wait_briefly` takes are blocked, so that none comes unseen.
  struct AwaitedSignals {
    AwaitedSignals();
    AwaitedSignals(const AwaitedSignals&) = delete;
    AwaitedSignals& operator=(const AwaitedSignals&) = delete;
    ~AwaitedSignals();

    sigset_t earlier_mask{};
  };

  void reap();

  AwaitedSignals signals_;
  ChildProcess child_;
  std::optional<int> status_;
  bool interrupted_ = false;
};

}  // namespace warpfuzz::run
