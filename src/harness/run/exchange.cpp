#include "harness/run/exchange.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "cuda/loader/rendezvous.hpp"
#include "reports/output/json.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace warpfuzz::run {
namespace {

std::string state_path(const std::string& folder) { return folder + kStateFile; }
std::string events_path(const std::string& folder) { return folder + "/events"; }

[[noreturn]] void fail(const std::string& path, int error) {
  throw Refusal(fmt::format("cannot use the temporary file {}: {}", path, std::strerror(error)));
}

void* map_state(int file, const std::string& path) {
  void* state = mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (state == MAP_FAILED) fail(path, errno);
  return state;
}

std::string lines_path(const std::string& folder) { return folder + "/lines"; }

bool append(const std::string& path, const std::string& bytes) {
  const int file = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return false;
  const bool sent = write(file, bytes.data(), bytes.size()) == static_cast<ssize_t>(bytes.size());
  close(file);
  return sent;
}

/// A line is the event's kind, its member's number, and its finding as JSON.
Event event_in(const std::string& line) {
  return {static_cast<EventKind>(line[0]),
          finding_from_json(line.substr(std::min(line.find('{'), line.size()))),
          std::strtoull(line.c_str() + 1, nullptr, 10)};
}

}  // namespace

Exchange::Exchange(const Settings& settings) {
  const char* root = std::getenv("TMPDIR");
  folder_ =
      std::filesystem::absolute(root != nullptr && root[0] != '\0' ? root : "/tmp") / "warpfuzz-run-XXXXXX";
  if (mkdtemp(folder_.data()) == nullptr) fail(folder_, errno);
  try {
    open_channels(settings);
  } catch (const Refusal&) {
    release();
    throw;
  }
}

void Exchange::open_channels(const Settings& settings) {
  const std::string link = real_driver_in(folder_);
  if (settings.gpu &&
      symlink(std::filesystem::absolute(settings.gpu->driver_path.data()).c_str(), link.c_str()) != 0)
    fail(link, errno);
  const std::string path = state_path(folder_);
  state_file_ = open(path.c_str(), O_RDWR | O_CLOEXEC | O_CREAT, 0600);
  if (state_file_ < 0) fail(path, errno);
  if (const int error = posix_fallocate(state_file_, 0, sizeof(SharedState))) fail(path, error);
  state_ = new (map_state(state_file_, path)) SharedState{.settings = settings};
  const sockaddr_un address = alarm_address(folder_.c_str());
  alarms_ = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (alarms_ < 0 || bind(alarms_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw Refusal(fmt::format("cannot open a local socket: {}", std::strerror(errno)));
}

void Exchange::release() {
  if (state_ != nullptr) munmap(state_, sizeof(SharedState));
  close(state_file_);
  close(alarms_);
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::vector<Event> Exchange::take_events() {
  std::ifstream file(events_path(folder_));
  file.seekg(static_cast<std::streamoff>(bytes_read_));
  std::vector<Event> events;
  // A line without its end is still being written.
  for (std::string line; std::getline(file, line) && !file.eof(); bytes_read_ += line.size() + 1) {
    try {
      events.push_back(event_in(line));
      ++events_read_;
    } catch (const Refusal& damage) {
      events.push_back({EventKind::Refusal, {.message = damage.what()}});
    }
  }
  std::array<char, kMaxAlarmBytes> alarm{};
  for (ssize_t size = 0; (size = read(alarms_, alarm.data(), alarm.size())) > 0;)
    events.push_back({EventKind::Refusal, {.message = {alarm.data(), static_cast<size_t>(size)}}});
  return events;
}

LineCoverage Exchange::lines() const { return LineCoverage::decode(read_if_present(lines_path(folder_))); }

bool Exchange::has_members() const {
  if (flock(state_file_, LOCK_EX | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(state_file_, LOCK_UN);
  return false;
}

bool Exchange::is_intact() const {
  return events_read_ == state_->sent_events && access(state_path(folder_).c_str(), F_OK) == 0;
}

SharedState& join_exchange(const std::string& folder) {
  const std::string path = state_path(folder);
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (file < 0 || flock(file, LOCK_SH) != 0) fail(path, errno);
  // The mapping keeps the lock alive after the descriptor is closed.
  void* state = map_state(file, path);
  close(file);
  return *static_cast<SharedState*>(state);
}

std::string real_driver_in(const std::string& folder) { return folder + "/nvidia-driver.so"; }

bool send_event(const std::string& folder, const Event& event) {
  return append(events_path(folder), fmt::format("{}{}{}\n", static_cast<char>(event.kind), event.member,
                                                 finding_to_json(event.finding)));
}

bool send_lines(const std::string& folder, const LineCoverage& lines) {
  return append(lines_path(folder), lines.encode());
}

}  // namespace warpfuzz::run
