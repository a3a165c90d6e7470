#pragma once

#include <sys/types.h>

#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace warpfuzz::run {

/// The user's program, started with the stand-in libraries and with this process's standard streams. While
/// this object lives, signals that ask this process to stop go to the program instead, and this process
/// adopts the descendants that lose their parents.
class Program {
 public:
  /// Throws a `Refusal` if it cannot be started.
  Program(const std::vector<std::string>& command, const std::string& exchange_folder);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  /// Sleeps until a child ends, a signal comes, or a fiftieth of a second has passed.
  void wait_briefly();
  /// As `waitpid` gives it; empty while the program runs.
  std::optional<int> status() const { return status_; }
  bool was_interrupted() const { return interrupted_; }
  pid_t id() const { return id_; }

  enum class Leftovers : uint8_t { None, Daemons, Jobs };
  /// What the program has left running, once it has ended. A daemon has left the process group.
  Leftovers leftovers() const;
  /// Kills the program and all its descendants.
  void kill_all();

 private:
  void reap();

  pid_t id_ = 0;
  std::optional<int> status_;
  bool interrupted_ = false;
  sigset_t earlier_mask_{};
};

}  // namespace warpfuzz::run
