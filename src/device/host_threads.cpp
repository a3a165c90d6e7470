#include "device/host_threads.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <csignal>
#include <filesystem>
#include <future>
#include <mutex>
#include <string>
#include <thread>

namespace warpfuzz::device {

namespace {

/// The start of one of the kernel's files about a thread; empty if it cannot be read.
std::string read_task_file(pid_t thread, const char* name) {
  const int file =
      open(("/proc/self/task/" + std::to_string(thread) + "/" + name).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  std::array<char, 128> start = {};
  const ssize_t size = read(file, start.data(), start.size());
  close(file);
  return {start.data(), size < 0 ? 0 : static_cast<size_t>(size)};
}

/// A thread gets these through its own doing.
constexpr std::array kSynchronousSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};

std::array<sighandler_t, NSIG> own_handlers = {};

sighandler_t handler_of(int signal_number) {
  struct sigaction action = {};
  return sigaction(signal_number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN ? action.sa_handler
                                                                                         : SIG_DFL;
}

struct OwnThreads {
  std::mutex mutex;
  std::vector<HostThread> threads;
};

OwnThreads& own_threads() {
  static auto* const instance = new OwnThreads;
  return *instance;
}

std::vector<HostThread> all_threads() {
  std::vector<HostThread> threads;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", error))
    threads.emplace_back(std::stoi(entry.path().filename()));
  return threads;
}

}  // namespace

HostThread HostThread::calling() {
  HostThread thread(gettid());
  pthread_getcpuclockid(pthread_self(), &thread.clock_);
  return thread;
}

std::chrono::nanoseconds HostThread::cpu_time() const {
  timespec time = {};
  if (clock_ == 0 || clock_gettime(clock_, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool HostThread::is_asleep() const {
  // The file starts "ID (NAME) STATE", and the name may hold anything.
  const std::string text = read_task_file(id_, "stat");
  const size_t name_end = text.rfind(')');
  if (name_end == std::string_view::npos) return true;
  return !text.substr(name_end).starts_with(") R") && !text.substr(name_end).starts_with(") D");
}

bool HostThread::waits_for_a_thread(const void* except) const {
  // The system call's number, then its arguments. A futex's first is its address, and its fourth its time
  // limit.
  const std::string text = read_task_file(id_, "syscall");
  if (!text.starts_with(std::to_string(SYS_futex) + " ")) return false;
  if (text.starts_with(fmt::format("{} {} ", SYS_futex, except))) return false;
  size_t blank = 0;
  for (int argument = 0; argument < 4; ++argument) blank = text.find(' ', blank + 1);
  return blank != std::string::npos && text.compare(blank, 5, " 0x0 ") == 0;
}

std::vector<HostThread> other_program_threads() {
  OwnThreads& own = own_threads();
  const std::lock_guard lock(own.mutex);
  std::vector<HostThread> threads = all_threads();
  if (threads.empty()) return {HostThread()};
  // An own thread stays on record for as long as the system lists it, which is a little after it has ended.
  std::erase_if(own.threads, [&](HostThread thread) { return std::erase(threads, thread) == 0; });
  std::erase(threads, HostThread(gettid()));
  return threads;
}

void set_own_thread(HostThread thread, bool is_own) {
  constexpr size_t kMaxStale = 64;
  OwnThreads& own = own_threads();
  std::unique_lock lock(own.mutex);
  std::erase(own.threads, thread);
  if (is_own) own.threads.push_back(thread);
  if (own.threads.size() <= kMaxStale) return;
  lock.unlock();
  other_program_threads();
}

bool has_asynchronous_handler() {
  for (int signal_number = 1; signal_number < NSIG; ++signal_number) {
    const sighandler_t handler =
        std::ranges::count(kSynchronousSignals, signal_number) == 0 ? handler_of(signal_number) : SIG_DFL;
    if (handler != SIG_DFL && handler != own_handlers.at(signal_number)) return true;
  }
  return false;
}

void adopt_signal_handlers() {
  for (int signal_number = 1; signal_number < NSIG; ++signal_number)
    own_handlers.at(signal_number) = handler_of(signal_number);
}

void start_own_thread(std::function<void()> body) {
  std::promise<void> on_record;
  const std::future<void> started = on_record.get_future();
  std::thread([on_record = std::move(on_record), body = std::move(body)]() mutable {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int signal_number : kSynchronousSignals) sigdelset(&blocked, signal_number);
    pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
    set_own_thread(HostThread::calling(), true);
    on_record.set_value();
    body();
  }).detach();
  started.wait();
}

}  // namespace warpfuzz::device
