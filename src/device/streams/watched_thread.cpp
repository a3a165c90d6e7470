#include "device/streams/watched_thread.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <string>

namespace warpfuzz::runtime {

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

}  // namespace

WatchedThread WatchedThread::calling() {
  WatchedThread thread;
  thread.id_ = gettid();
  pthread_getcpuclockid(pthread_self(), &thread.clock_);
  return thread;
}

std::chrono::nanoseconds WatchedThread::cpu_time() const {
  timespec time = {};
  if (id_ == 0 || clock_gettime(clock_, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool WatchedThread::is_asleep() const {
  // The file starts "ID (NAME) STATE", and the name may hold anything.
  const std::string text = read_task_file(id_, "stat");
  const size_t name_end = text.rfind(')');
  if (name_end == std::string_view::npos) return true;
  return !text.substr(name_end).starts_with(") R") && !text.substr(name_end).starts_with(") D");
}

bool WatchedThread::waits_for_a_thread() const {
  // The system call's number, then its arguments. A futex's fourth is its time limit.
  const std::string text = read_task_file(id_, "syscall");
  if (!text.starts_with(std::to_string(SYS_futex) + " ")) return text.empty();
  size_t blank = 0;
  for (int argument = 0; argument < 4; ++argument) blank = text.find(' ', blank + 1);
  return blank == std::string::npos || text.compare(blank, 5, " 0x0 ") == 0;
}

}  // namespace warpfuzz::runtime
