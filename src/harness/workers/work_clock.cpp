#include "harness/workers/work_clock.hpp"

#include <algorithm>
#include <filesystem>
#include <string>

#include "support/process_status.hpp"

namespace warpfuzz {
namespace {

/// A longer lap means that the job was suspended or starved, and the process with it.
constexpr double kLongestLap = 0.1;

}  // namespace

WorkClock::WorkClock(pid_t process) : process_(process) { clock_getcpuclockid(process, &clock_); }

void WorkClock::restart() { counted_cpu_seconds_ = cpu_seconds(); }

double WorkClock::lap(double elapsed) {
  const double now = cpu_seconds();
  const double ran = std::clamp(now - counted_cpu_seconds_, 0.0, elapsed);
  // The system adds CPU time in coarse steps, so a little of it is carried over to the next lap.
  counted_cpu_seconds_ = std::max(counted_cpu_seconds_ + ran, now - kLongestLap);
  return is_runnable() ? ran : std::max(ran, std::min(elapsed, kLongestLap));
}

double WorkClock::cpu_seconds() const {
  timespec time = {};
  clock_gettime(clock_, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

bool WorkClock::is_runnable() const {
  std::error_code gone;
  for (std::filesystem::directory_iterator thread("/proc/" + std::to_string(process_) + "/task", gone), end;
       thread != end; thread.increment(gone)) {
    if (process_status(thread->path()).state == 'R') return true;
  }
  return false;
}

}  // namespace warpfuzz
