#pragma once

#include "backend/emulator/execution/scheduler.hpp"

namespace warpfuzz::emulator {

/// Takes a launch through its steps: it starts, may be suspended and resumed any number of times, and ends.
class RunningLaunch {
 public:
  RunningLaunch(Machine& machine, const Kernel& kernel, const LaunchRequest& request);
  ~RunningLaunch();

  /// Runs until the kernel ends or is suspended.
  OperationResult run();
  /// The same for a suspended kernel, if `when` gives it a reason to.
  std::optional<OperationResult> resume(Resume when);
  /// Ends a stuck kernel with a `hang`, as `Backend::report_deadlock` says.
  OperationResult report_deadlock(std::span<const Launch* const> others, const Finding& context);

  Launch& launch() { return launch_; }

 private:
  /// Keeps the pages of freed memory until every other member has gone.
  struct MemoryUser {
    explicit MemoryUser(GlobalMemory& used) : memory(used) { memory.add_launch(); }
    MemoryUser(const MemoryUser&) = delete;
    MemoryUser& operator=(const MemoryUser&) = delete;
    ~MemoryUser() { memory.remove_launch(); }

    GlobalMemory& memory;
  };

  template <class Step>
  OperationResult take_step(const Step& step);
  Suspension suspension() const;

  MemoryUser memory_user_;
  Launch launch_;
  Scheduler scheduler_;
  bool wants_footprint_;
  bool masks_stores_;
  bool was_suspended_ = false;
};

}  // namespace warpfuzz::emulator
