#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "harness/workers/shared_state.hpp"

namespace warpfuzz {

class Descriptor {
 public:
  /// Takes over `descriptor`, which a system call has just returned; throws a `Refusal` if that failed.
  explicit Descriptor(int descriptor);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

/// This program, started again with a socket, a pipe for its output, and shared memory. It is killed with
/// this object, and when the thread that made it ends.
class WorkerProcess {
 public:
  /// `arguments` start with the program's name. Throws a `Refusal` if the system has no room for it.
  explicit WorkerProcess(std::vector<std::string> arguments);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  pid_t id() const { return id_; }
  int socket() const { return socket_->get(); }
  int output() const { return output_->get(); }
  SharedState& shared() const { return *shared_; }

  void signal(int number) const;
  bool has_ended();
  /// Kills the process unless it has ended, and returns its status as `waitpid` gives it.
  int end();

 private:
  pid_t id_ = 0;
  std::optional<int> status_;
  std::optional<Descriptor> socket_;
  std::optional<Descriptor> output_;
  SharedState* shared_ = nullptr;
};

}  // namespace warpfuzz
