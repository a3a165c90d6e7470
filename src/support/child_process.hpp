#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warpfuzz {

struct ChildCommand {
  std::string file;                              ///< A name without a slash is looked up in `PATH`.
  std::vector<std::string> arguments;            ///< The first argument is the program's name.
  std::map<std::string, std::string> variables;  ///< These are set on top of this process's environment.
  /// Each key is a descriptor of the child, which becomes a copy of the parent's that is its value. No value
  /// may be a key as well.
  std::map<int, int> descriptors;
  std::optional<sigset_t> blocked_signals;  ///< By default the child has the calling thread's mask.
};

/// `ChildProcess` is a program that this process has started. The child is killed with this object, and when
/// the thread that started it ends. Every status is as `waitpid` gives it.
class ChildProcess {
 public:
  /// Throws a `Refusal` that names the cause if the program cannot be started.
  explicit ChildProcess(ChildCommand command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess() { kill_and_wait(); }

  pid_t id() const { return id_; }
  /// Sends a signal, unless the child is known to have ended.
  void signal(int number) const;
  /// Returns the status if the child has ended, and never blocks.
  std::optional<int> poll();
  int wait();
  int kill_and_wait();

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
};

/// Returns the exit code in a status from `waitpid`, or 128 plus the signal, as a shell does.
int shell_status(int status);

/// Returns the value of an environment variable, which is empty if the variable is not set.
std::string environment_variable(const char* name);

}  // namespace warpfuzz
