#include "device/streams/stalls.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfuzz::device {
namespace {

using namespace std::chrono_literals;

/// Each time a kernel runs on, it does so for twice as long, so its budget lasts some twenty of these.
constexpr auto kPauseForKernel = 100ms;
constexpr auto kPauseForHost = 500ms;
/// How long a host that can still act has, to launch the kernel that another waits for or to store a flag.
constexpr auto kShortGrace = 5s;
constexpr auto kLongGrace = 30s;
constexpr size_t kMaxNamedTasks = 4;

}  // namespace

Stalls::Verdict Stalls::judge(std::span<Task* const> suspended, Host host) {
  const auto any = [&](bool Suspension::* trait, bool value) {
    return std::ranges::any_of(suspended,
                               [&](const Task* task) { return *task->suspension.*trait == value; });
  };
  const bool awaits_host = any(&Suspension::awaits_host, true);
  const Time::time_point now = Time::now();
  if (any(&Suspension::is_stuck, false)) {
    if (host != Host::Blocked && now - ran_on_at_ < (awaits_host ? kPauseForHost : kPauseForKernel))
      return Verdict::Wait;
    since_ = ran_on_at_ = now;
    return Verdict::RunOn;
  }
  if (host == Host::Blocked) return Verdict::Deadlock;
  if (host == Host::Elsewhere && awaits_host) return Verdict::Wait;
  return now - since_ > (host == Host::Elsewhere || awaits_host ? kLongGrace : kShortGrace)
             ? Verdict::Deadlock
             : Verdict::Wait;
}

std::string describe_parties(Backend& backend, const UnfinishedWork& unfinished, Stalls::Host host,
                             const Call* waiting_call) {
  std::string text;
  size_t held_up = 0;
  bool awaits_host = false;
  for (const auto& [queue, tasks] : unfinished.queues()) {
    for (const Task& task : tasks) {
      awaits_host |= task.suspension && task.suspension->awaits_host;
      if (task.suspension || std::holds_alternative<EventRecord>(task.action) || ++held_up > kMaxNamedTasks)
        continue;
      const bool lacks_room = task.is_ready && task.operation->kernel;
      text += fmt::format("{} cannot start, since {}\n", describe(backend, *task.operation),
                          lacks_room ? "a waiting kernel fills the device" : "it follows a waiting kernel");
    }
  }
  if (held_up > kMaxNamedTasks)
    text += fmt::format("{} more operations cannot start\n", held_up - kMaxNamedTasks);
  if (host != Stalls::Host::Blocked) return text + "a host thread could still act, but for seconds none has";
  if (waiting_call == nullptr || (text.empty() && !awaits_host && unfinished.size() == 1)) return text;
  return text +
         fmt::format("the host waits {} {}", waiting_call->stack->empty() ? "at" : "in", waiting_call->api);
}

}  // namespace warpfuzz::device
