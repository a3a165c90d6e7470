#include "runtime/watched_thread.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <string>

namespace warpfuzz::runtime {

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
  const int file = open(("/proc/self/task/" + std::to_string(id_) + "/stat").c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return true;
  std::array<char, 64> start = {};
  const ssize_t size = read(file, start.data(), start.size());
  close(file);
  // The file starts "ID (NAME) STATE", and the name may hold anything.
  const std::string_view text(start.data(), size < 0 ? 0 : size);
  const size_t name_end = text.rfind(')');
  if (name_end == std::string_view::npos) return true;
  return !text.substr(name_end).starts_with(") R") && !text.substr(name_end).starts_with(") D");
}

}  // namespace warpfuzz::runtime
