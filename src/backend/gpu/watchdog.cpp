#include "backend/gpu/watchdog.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/function_names.hpp"

namespace warpfuzz::gpu {
namespace {

/// Time is counted in ticks, so that a job that was suspended has not hung.
constexpr std::chrono::duration<double> kTick(0.05);

}  // namespace

Finding blame(const std::vector<Launched>& suspects, FindingKind kind, std::string message) {
  if (suspects.empty()) return {.kind = kind, .message = std::move(message)};
  const Launched& first = suspects.front();
  std::set<const KernelInfo*> named = {first.kernel};
  for (const Launched& other : suspects) {
    if (named.insert(other.kernel).second)
      message += fmt::format("\n{} was running in another stream, and may be the cause",
                             kernel_title(other.kernel->name));
  }
  return {.kind = kind, .message = std::move(message), .kernel = first.kernel->name, .launch = first.shape};
}

Watchdog::Watchdog(const Queues& queues, double seconds, std::function<void(const Finding&)> on_hang)
    : queues_(queues),
      timeout_(seconds),
      on_hang_(std::move(on_hang)),
      thread_([this](const std::stop_token& stop) { watch(stop); }) {}

void Watchdog::watch(const std::stop_token& stop) {
  std::vector<Launched> stuck;
  double seconds = 0;
  for (; on_hang_ && !stop.stop_requested(); std::this_thread::sleep_for(kTick)) {
    std::vector<Launched> running = queues_.running();
    const auto still_runs = [&](const Launched& launch) {
      return std::ranges::find(running, launch.serial, &Launched::serial) != running.end();
    };
    seconds = !stuck.empty() && std::ranges::all_of(stuck, still_runs) ? seconds + kTick.count() : 0;
    stuck = std::move(running);
    if (const double limit = timeout_; seconds > limit) {
      on_hang_(blame(stuck, FindingKind::Hang,
                     fmt::format("the kernel has not ended after {:g} s on the GPU; if it only needs longer, "
                                 "raise --kernel-timeout",
                                 limit)));
    }
  }
}

}  // namespace warpfuzz::gpu
