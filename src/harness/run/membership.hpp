#pragma once

#include <unistd.h>

#include <string>

#include "harness/run/exchange.hpp"

namespace warpfuzz::run {

/// `Membership` is a process's end of the exchange.
class Membership {
 public:
  /// Returns null if the process is not under `warpfuzz run`. If it is but cannot reach the run, it raises
  /// the alarm and ends. Call it once; the result is never destroyed.
  static Membership* join();

  const std::string& folder() const { return folder_; }
  SharedState& shared() const { return shared_; }
  /// Returns false in a child that is only forked, such as a death test's, unless it goes on to use CUDA.
  bool is_watched() const { return process_ == getpid(); }

  /// This process's place, which it takes if it has none. Throws a `Refusal` if there is no room.
  Member& member();
  /// Gives up that place, unless a kernel is still running. `_exit` calls it too.
  void leave();
  /// Gives it up in any case, since the run has been told why the process ends.
  void leave_at_once();

  bool send(EventKind kind, Finding finding, size_t member = 0) const;
  /// Asks the run whether the user has accepted a fault, and waits for the answer.
  bool accepts(const Finding& fault);

 private:
  explicit Membership(std::string folder) : folder_(std::move(folder)), shared_(join_exchange(folder_)) {}

  std::string folder_;
  SharedState& shared_;
  pid_t process_ = getpid();
  Member* member_ = nullptr;
};

}  // namespace warpfuzz::run
