#include "device/streams/host_functions.hpp"

#include <algorithm>

#include "device/calling_thread.hpp"
#include "device/context.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::device {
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
/// A function that has slept or computed for this long may be waiting for the thread that waits for it.
constexpr auto kFunctionPatience = 20ms;
constexpr auto kPatienceInterval = 2ms;

auto unlocked(const auto& action) {
  core_mutex().unlock();
  const ScopeExit relock([] { core_mutex().lock(); });
  return action();
}

}  // namespace

void HostFunctions::hold(Task& task, Clock before) {
  // Holding a function back serves only to find races.
  held_.push_back({&task, std::move(before), submissions_, !platform_.checkers().find_races()});
  if (!serving_) start_own_thread([this] { serve(); });
  serving_ = true;
}

void HostFunctions::note_submission() {
  ++submissions_;
  if (held_.empty()) return;
  submitter_ = HostThread::calling();
  const auto oldest = std::ranges::find(held_, false, &Held::is_due);
  if (oldest != held_.end() && submissions_ - oldest->submission > kMaxSubmissionsAhead) make_due(nullptr);
}

void HostFunctions::make_due(const Clock* clock) {
  bool any = false;
  for (Held& held : held_) {
    if (!held.is_due && (clock == nullptr || clock->covers(held.task->operation->ticket)))
      any = held.is_due = true;
  }
  if (any) unfinished_.changed.notify_all();
}

std::list<HostFunctions::Held>::iterator HostFunctions::next_to_run() {
  return std::ranges::find_if(held_, [this](const Held& held) {
    if (!held.is_due || !unfinished_.is_ready(*held.task)) return false;
    bool has_ended = true;
    if (platform_.capabilities().runs_unattended && !platform_.has_failed())
      run_guarded(
          [&] { has_ended = platform_.backend().have_ended(platform_.pending().covered_by(held.before)); });
    return has_ended;
  });
}

bool HostFunctions::is_about_to_run() { return !is_running_ && next_to_run() != held_.end(); }

bool HostFunctions::wait_briefly() {
  if (is_running_ ? is_slow_ : !is_about_to_run()) return false;
  const auto has_ended = [this, seen = ended_] { return ended_ != seen; };
  for (std::chrono::nanoseconds spent = {}; spent < kFunctionPatience;) {
    const auto before = server_.cpu_time();
    if (unfinished_.changed.wait_for(core_mutex(), kPatienceInterval, has_ended)) return true;
    if (is_running_) spent += server_.is_asleep() ? kPatienceInterval : server_.cpu_time() - before;
  }
  return is_slow_ = true;
}

void HostFunctions::serve() {
  const std::lock_guard lock(core_mutex());
  server_ = HostThread::calling();
  while (!held_.empty()) {
    if (const auto next = next_to_run(); next != held_.end()) {
      run(*next);
      unfinished_.remove(*next->task);
      held_.erase(next);
    } else if (std::ranges::all_of(held_, &Held::is_due)) {
      unfinished_.changed.wait_for(core_mutex(), kSampleInterval);
    } else if (host_seems_to_wait()) {
      make_due(nullptr);
    }
  }
  serving_ = false;
  unfinished_.changed.notify_all();
}

/// The function's own ticket stays pending while it runs, so that it stays in the clocks of what follows it.
void HostFunctions::run(const Held& held) {
  const Operation& operation = *held.task->operation;
  platform_.flush_output();
  run_guarded([&] { platform_.synchronize(held.before, &operation.call); });
  platform_.checkers().open_shared_pages();
  set_own_thread(server_, false);
  is_running_ = calling_thread().in_host_function = true;
  unlocked(std::get<HostFunction>(held.task->action).run);
  is_running_ = is_slow_ = calling_thread().in_host_function = false;
  set_own_thread(server_, true);
  platform_.synchronize(operation.clock, nullptr);
  ++ended_;
}

/// It gives false as soon as there is other news.
bool HostFunctions::host_seems_to_wait() {
  const HostThread host = submitter_;
  const auto has_news = [this, seen = submissions_] {
    return submissions_ != seen || next_to_run() != held_.end();
  };
  const auto start = host.cpu_time();
  for (int asleep = 0; !unfinished_.changed.wait_for(core_mutex(), kSampleInterval, has_news);) {
    // With the core locked, the host might be asleep only because of this thread.
    asleep = unlocked([&] { return host.is_asleep(); }) ? asleep + 1 : 0;
    if (has_news()) return false;
    if (asleep == kSleepingSamples) return true;
    if (host.cpu_time() - start > (host_has_spun_ ? kLaterSpinTime : kFirstSpinTime))
      return host_has_spun_ = true;
  }
  return false;
}

}  // namespace warpfuzz::device
