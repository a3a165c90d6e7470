#include "device/streams/host_functions.hpp"

#include <algorithm>
#include <thread>

#include "device/calling_thread.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::runtime {
namespace {

using namespace std::chrono_literals;

// A host waits by sleeping, by spinning, or by enqueuing other work until it sees a flag. The first two are
// judged by the thread's state and CPU time, and not by the wall clock, so that a busy machine hides no race.
constexpr auto kSampleInterval = 200us;
constexpr int kSleepingSamples = 2;
/// The first is long, so that the ordinary work between two calls is not taken for a wait on a slow machine.
/// A host that has spun once will do so again, and should not pay that each time.
constexpr auto kFirstSpinTime = 20ms;
constexpr auto kLaterSpinTime = 2ms;
constexpr uint64_t kMaxSubmissionsAhead = 256;
/// The runtime's thread must not fall ever further behind. CUDA too makes the host wait when a queue is full.
constexpr size_t kMaxHeld = 1024;

/// A function is stuck after two seconds.
constexpr auto kStuckInterval = 100ms;
constexpr int kStuckSamples = 20;

auto unlocked(const auto& action) {
  runtime_mutex().unlock();
  const ScopeExit relock([] { runtime_mutex().lock(); });
  return action();
}

}  // namespace

void run_host_function(Device& device, const HostFunction& function, const Call& call, const Clock& clock) {
  device.flush_output();
  device.synchronize(clock, &call);
  calling_thread().in_host_function = true;
  const ScopeExit leave([] { calling_thread().in_host_function = false; });
  unlocked(function.run);
}

HostFunctions::~HostFunctions() {
  finish_all(Patience::Endless);
  changed_.wait(runtime_mutex(), [this] { return !serving_; });
}

void HostFunctions::hold(HostFunction function, Call call, Lane lane) {
  // The function's own moment stays pending while it runs, so that it stays in the clocks of what follows it.
  Clock before = lane.clock;
  const Moment moment = device_.timelines().advance(lane.timeline, lane.clock);
  held_.push_back(
      {std::move(function), std::move(call), std::move(before), lane.clock, moment, submissions_});
  stuck_ = false;
  if (!serving_) std::thread([this] { serve(); }).detach();
  serving_ = true;
  if (held_.size() == kMaxHeld) finish_all(Patience::Limited);
}

void HostFunctions::note_submission() {
  ++submissions_;
  if (held_.empty()) return;
  submitter_ = WatchedThread::calling();
  if (!holds_back_) {
    finish_all(Patience::Limited);
  } else if (!held_.front().due && submissions_ - held_.front().submission > kMaxSubmissionsAhead) {
    make_all_due();
  }
}

void HostFunctions::make_all_due() {
  for (Held& held : held_) held.due = true;
  changed_.notify_all();
}

bool HostFunctions::finish(const Clock& clock, Patience patience) {
  if (held_.empty()) return false;
  return finish([clock](const Held& held) { return clock.covers(held.moment); }, patience);
}

bool HostFunctions::finish_all(Patience patience) {
  if (held_.empty()) return false;
  return finish([last = held_.back().moment.tick](const Held& held) { return held.moment.tick <= last; },
                patience);
}

bool HostFunctions::finish(const Selection& is_wanted, Patience patience) {
  bool any = false;
  for (Held& held : held_) {
    if (is_wanted(held)) any = held.due = true;
  }
  return any && await(is_wanted, patience);
}

bool HostFunctions::await(const Selection& is_wanted, Patience patience) {
  const auto finished = [&] { return std::ranges::none_of(held_, is_wanted); };
  changed_.notify_all();
  for (int blocked = 0; patience == Patience::Endless || !stuck_;) {
    const auto before = server_.cpu_time();
    if (changed_.wait_for(runtime_mutex(), kStuckInterval, finished)) return true;
    if (patience == Patience::Endless) continue;
    const bool is_blocked =
        server_.cpu_time() == before && server_.is_asleep() && server_.waits_for_a_thread();
    blocked = is_blocked ? blocked + 1 : 0;
    if (blocked == kStuckSamples) {
      stuck_ = true;
      holds_back_ = false;
    }
  }
  return false;
}

void HostFunctions::serve() {
  const std::lock_guard lock(runtime_mutex());
  server_ = WatchedThread::calling();
  while (!held_.empty()) {
    // What a due function follows is due too, and older.
    const auto next = std::ranges::find_if(held_, &Held::due);
    if (next != held_.end()) {
      run_host_function(device_, next->function, next->call, next->before);
      device_.synchronize(next->after, nullptr);
      held_.erase(next);
      changed_.notify_all();
    } else if (host_seems_to_wait()) {
      make_all_due();
    }
  }
  serving_ = false;
  changed_.notify_all();
}

/// False as soon as there is other news.
bool HostFunctions::host_seems_to_wait() {
  const WatchedThread host = submitter_;
  const auto has_news = [this, seen = submissions_] {
    return submissions_ != seen || std::ranges::any_of(held_, &Held::due);
  };
  const auto start = host.cpu_time();
  for (int asleep = 0; !changed_.wait_for(runtime_mutex(), kSampleInterval, has_news);) {
    // Unlocked, or the host might be asleep only because of this thread.
    asleep = unlocked([&] { return host.is_asleep(); }) ? asleep + 1 : 0;
    if (has_news()) return false;
    if (asleep == kSleepingSamples) return true;
    if (host.cpu_time() - start > (host_has_spun_ ? kLaterSpinTime : kFirstSpinTime))
      return host_has_spun_ = true;
  }
  return false;
}

}  // namespace warpfuzz::runtime
