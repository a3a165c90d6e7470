#include "device/streams/dispatcher.hpp"

#include <algorithm>

#include "device/calling_thread.hpp"
#include "device/context.hpp"
#include "device/memory/transfers.hpp"
#include "support/scope_exit.hpp"

namespace warpfuzz::device {
namespace {

using namespace std::chrono_literals;

/// Nothing tells of a host's store, so the flags of suspended kernels are looked at this often.
constexpr auto kFlagInterval = 200us;
/// A host that has made a query this recently is taken to wait in a loop.
constexpr auto kQueryLoopInterval = 2s;
/// Threads are looked at one by one, and so may all seem blocked while one is waking another.
constexpr int kBlockedSamples = 8;
/// The core's threads must not fall ever further behind. CUDA too makes the host wait when a queue is full.
constexpr size_t kMaxHeldFunctions = 1024;
constexpr size_t kMaxTasks = 65536;

}  // namespace

void Dispatcher::wait_out_host_functions() {
  constexpr auto kPatience = 2s;
  hurry(nullptr);
  if (!std::exchange(has_left_a_function_, true))
    has_left_a_function_ =
        !unfinished_.changed.wait_for(core_mutex(), kPatience, [this] { return is_idle(); });
  if (is_idle()) has_left_a_function_ = false;
}

void Dispatcher::shut_down() {
  platform_.fail(Error::CudartUnloading);
  finish(nullptr, {});
  unfinished_.changed.wait(core_mutex(), [this] { return !attending_ && !host_functions_.is_serving(); });
}

bool Dispatcher::has_room_for(const Action& action) const {
  const auto* launch = std::get_if<Launch>(&action);
  return launch == nullptr || std::ranges::none_of(unfinished_.queues(), [&](const auto& queue) {
           const Task& task = queue.second.front();
           return task.suspension && task.suspension->fills_device &&
                  task.operation->device == launch->device;
         });
}

void Dispatcher::submit(const Work& work, const StreamPosition& position, bool stages) {
  if (std::holds_alternative<HostFunction>(work.action)) {
    Clock before = position.clock;
    return host_functions_.hold(unfinished_.add({work.action, platform_.enqueue(work, position)}),
                                std::move(before));
  }
  const bool may_start = unfinished_.empty() || (!blocks(position.clock) && has_room_for(work.action));
  if (!may_start) check_bounds(platform_.memory(), work);
  SharedOperation operation = platform_.enqueue(work, position);
  operation->was_deferred = !may_start;
  if (!unfinished_.empty() && operation->kernel) stalls_.note_progress();
  if (!may_start) {
    Task task = {work.action, std::move(operation)};
    if (auto* copy = std::get_if<Copy>(&task.action); copy != nullptr && stages)
      task.staged_source = stage_source(platform_.memory(), *copy);
    if (const auto* event = std::get_if<PoolEvent>(&task.action);
        event != nullptr && event->frees && event->of_graph == nullptr)
      platform_.memory().offer_for_reuse(event->base);
    add_device_task(std::move(task));
  } else if (const Platform::Outcome suspension = platform_.execute(work.action, operation)) {
    add_device_task({.operation = std::move(operation), .suspension = suspension, .is_ready = true});
    stalls_.note_progress();
  }
}

void Dispatcher::add_device_task(Task task) {
  unfinished_.add(std::move(task));
  if (!attending_) start_own_thread([this] { attend(); });
  attending_ = true;
}

void Dispatcher::end_submission(const Call& call) {
  host_functions_.note_submission();
  if (unfinished_.size() > host_functions_.size()) advance();
  if (host_functions_.size() >= kMaxHeldFunctions) hurry(nullptr);
  if (unfinished_.size() >= kMaxTasks) finish(nullptr, call);
}

void Dispatcher::advance() {
  for (bool has_advanced = true; has_advanced && unfinished_.size() > host_functions_.size();) {
    has_advanced = false;
    for (Task* task : unfinished_.firsts()) has_advanced |= advance(*task, Resume::IfWoken);
    if (has_advanced) stalls_.note_progress();
  }
}

/// It says whether the task has done anything. Whatever goes wrong, a task that is not suspended afterwards
/// ends.
bool Dispatcher::advance(Task& task, Resume when) {
  if (task.is_host_function() || !unfinished_.is_ready(task)) return false;
  if (!task.suspension && !has_room_for(task.action)) return false;
  bool has_run = true;
  run_guarded([&] {
    if (!task.suspension) {
      task.suspension = platform_.execute(task.action, task.operation);
    } else if (!platform_.has_failed()) {
      has_run = platform_.resume(task.operation, when, task.suspension);
    }
  });
  if (platform_.has_failed()) platform_.backend().cancel_suspended();
  if (task.suspension && !platform_.has_failed()) return has_run;
  unfinished_.remove(task);
  return true;
}

bool Dispatcher::hurry(const Clock* clock) {
  if (!is_blocked(clock)) return false;
  const auto waiter = waiters_.insert(waiters_.end(), {HostThread::calling(), clock, false});
  const ScopeExit leave([&] { waiters_.erase(waiter); });
  host_functions_.make_due(clock);
  bool has_unlocked = false;
  for (advance(); is_blocked(clock) && host_functions_.wait_briefly(); advance()) has_unlocked = true;
  return has_unlocked;
}

bool Dispatcher::finish(const Clock* clock, const Call& call) {
  if (!is_blocked(clock)) return false;
  const auto waiter = waiters_.insert(waiters_.end(), {HostThread::calling(), clock, true});
  const ScopeExit leave([&] { waiters_.erase(waiter); });
  int blocked_samples = 0;
  for (advance(); is_blocked(clock); advance()) {
    // Any function may be the one that stores what a kernel waits for.
    const bool has_kernels = !suspended_kernels().empty();
    host_functions_.make_due(has_kernels ? nullptr : clock);
    if (has_kernels && !host_functions_.is_about_to_run()) {
      const bool is_alone = other_program_threads().empty();
      const bool all_wait =
          !may_be_helped_from_outside(is_alone) && (is_alone || is_every_other_thread_blocked());
      blocked_samples = all_wait ? blocked_samples + 1 : 0;
      const bool is_hopeless = all_wait && (is_alone || blocked_samples >= kBlockedSamples);
      handle_stall(is_hopeless ? Stalls::Host::Blocked : Stalls::Host::PartlyBlocked, &call);
      if (is_hopeless) continue;
    }
    if (is_blocked(clock)) unfinished_.changed.wait_for(core_mutex(), kFlagInterval);
  }
  return true;
}

std::vector<Task*> Dispatcher::suspended_kernels() {
  std::vector<Task*> tasks;
  if (unfinished_.size() > host_functions_.size()) tasks = unfinished_.firsts();
  std::erase_if(tasks, [](const Task* task) { return !task->suspension; });
  return tasks;
}

/// A signal handler may store a flag or wake a thread, and another process may share registered memory.
bool Dispatcher::may_be_helped_from_outside(bool is_alone) {
  const bool awaits_host = std::ranges::any_of(
      suspended_kernels(), [](const Task* task) { return task->suspension->awaits_host; });
  const auto is_registered = [](const auto& entry) { return entry.second->is_registered(); };
  return ((awaits_host || !is_alone) && has_asynchronous_handler()) ||
         (awaits_host && std::ranges::any_of(platform_.memory().host_blocks(), is_registered));
}

bool Dispatcher::is_every_other_thread_blocked() const {
  return std::ranges::all_of(other_program_threads(), [this](HostThread thread) {
    const auto waiter = std::ranges::find(waiters_, thread, &Waiter::thread);
    return waiter == waiters_.end() ? thread.waits_for_a_thread(core_mutex().native_handle())
                                    : waiter->is_patient && is_blocked(waiter->clock);
  });
}

void Dispatcher::handle_stall(Stalls::Host host, const Call* waiting_call) {
  // A thread may have stored a flag since the last look, and then ended or gone to sleep.
  const std::vector<Task*> suspended = suspended_kernels();
  if (suspended.empty() ||
      std::ranges::any_of(suspended, [this](Task* task) { return advance(*task, Resume::IfWoken); }))
    return stalls_.note_progress();
  const Stalls::Verdict verdict = stalls_.judge(suspended, host);
  if (verdict == Stalls::Verdict::RunOn) {
    for (Task* task : suspended) advance(*task, Resume::Anyway);
  } else if (verdict == Stalls::Verdict::Deadlock) {
    std::vector<SharedOperation> kernels;
    kernels.reserve(suspended.size());
    for (const Task* task : suspended) kernels.push_back(task->operation);
    run_guarded([&] {
      platform_.report_deadlock(kernels,
                                describe_parties(platform_.backend(), unfinished_, host, waiting_call));
    });
    unfinished_.remove(*suspended.front());
  }
}

void Dispatcher::attend() {
  const std::lock_guard lock(core_mutex());
  while (unfinished_.size() > host_functions_.size()) {
    unfinished_.changed.wait_for(core_mutex(), kFlagInterval);
    if (!waiters_.empty()) continue;
    advance();
    const bool is_queried = std::chrono::steady_clock::now() - queried_at_ < kQueryLoopInterval;
    handle_stall(is_queried ? Stalls::Host::PartlyBlocked : Stalls::Host::Elsewhere, nullptr);
  }
  attending_ = false;
  unfinished_.changed.notify_all();
}

}  // namespace warpfuzz::device
