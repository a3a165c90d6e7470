#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "backend/gpu/queues.hpp"

namespace warpfuzz::gpu {

/// A finding about the first of `suspects` that names the others, which were running too.
Finding blame(const std::vector<Launched>& suspects, FindingKind kind, std::string message);

/// A thread that reports a hang when kernels are running and none has ended for too long.
class Watchdog {
 public:
  Watchdog(const Queues& queues, double seconds, std::function<void(const Finding&)> on_hang);

  void set_timeout(double seconds) { timeout_ = seconds; }

 private:
  void watch(const std::stop_token& stop);

  const Queues& queues_;
  std::atomic<double> timeout_;
  std::function<void(const Finding&)> on_hang_;
  std::jthread thread_;
};

}  // namespace warpfuzz::gpu
