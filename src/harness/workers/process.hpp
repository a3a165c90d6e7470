#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/workers/shared_state.hpp"
#include "support/child_process.hpp"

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

/// A worker's process has a socket, a pipe for its output, and shared memory.
class WorkerProcess {
 public:
  /// Throws a `Refusal` if the system has no room for a worker.
  explicit WorkerProcess(ChildCommand command);

  ChildProcess& child() { return *child_; }
  int socket() const { return socket_->get(); }
  int output() const { return output_->get(); }
  SharedState& shared() const { return *shared_; }

 private:
  struct Unmap {
    void operator()(SharedState* state) const;
  };

  std::optional<Descriptor> socket_;
  std::optional<Descriptor> output_;
  std::unique_ptr<SharedState, Unmap> shared_;
  std::optional<ChildProcess> child_;
};

}  // namespace warpfuzz
