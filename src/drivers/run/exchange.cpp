#include "drivers/run/exchange.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "common/errors.hpp"
#include "common/files.hpp"
#include "reports/output/json.hpp"

namespace warpfuzz::run {
namespace {

std::string state_path(const std::string& folder) { return folder + "/state"; }
std::string events_path(const std::string& folder) { return folder + "/events"; }

[[noreturn]] void fail(const std::string& path, int error) {
  throw Refusal(fmt::format("cannot use the temporary file {}: {}", path, std::strerror(error)));
}

/// The mapping keeps a member's lock alive after the descriptor is closed.
void* map_state(const std::string& folder, bool as_member) {
  const std::string path = state_path(folder);
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC | (as_member ? 0 : O_CREAT), 0600);
  if (file < 0) fail(path, errno);
  const int error =
      as_member ? (flock(file, LOCK_SH) == 0 ? 0 : errno) : posix_fallocate(file, 0, sizeof(SharedState));
  void* state = error == 0 ? mmap(nullptr, sizeof(SharedState), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                           : MAP_FAILED;
  const int cause = error != 0 ? error : errno;
  close(file);
  if (state == MAP_FAILED) fail(path, cause);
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

void remove_folder(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

}  // namespace

Exchange::Exchange(const Settings& settings) {
  const char* root = std::getenv("TMPDIR");
  folder_ =
      std::filesystem::absolute(root != nullptr && root[0] != '\0' ? root : "/tmp") / "warpfuzz-run-XXXXXX";
  if (mkdtemp(folder_.data()) == nullptr) fail(folder_, errno);
  try {
    const std::string link = real_driver_in(folder_);
    if (settings.gpu &&
        symlink(std::filesystem::absolute(settings.driver_path.data()).c_str(), link.c_str()) != 0)
      fail(link, errno);
    state_ = new (map_state(folder_, false)) SharedState{.settings = settings};
  } catch (const Refusal&) {
    remove_folder(folder_);
    throw;
  }
}

Exchange::~Exchange() {
  munmap(state_, sizeof(SharedState));
  remove_folder(folder_);
}

std::vector<Event> Exchange::take_events() {
  std::ifstream file(events_path(folder_));
  file.seekg(static_cast<std::streamoff>(events_read_));
  std::vector<Event> events;
  // A line without its end is still being written.
  for (std::string line; std::getline(file, line) && !file.eof(); events_read_ += line.size() + 1) {
    events.push_back(
        {static_cast<EventKind>(line.at(0)), finding_from_json(std::string_view(line).substr(1))});
  }
  return events;
}

LineCoverage Exchange::lines() const { return LineCoverage::decode(read_if_present(lines_path(folder_))); }

bool Exchange::has_members() const {
  const int file = open(state_path(folder_).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool locked = flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  return locked;
}

SharedState& join_exchange(const std::string& folder) {
  return *static_cast<SharedState*>(map_state(folder, true));
}

std::string real_driver_in(const std::string& folder) { return folder + "/nvidia-driver.so"; }

bool send_event(const std::string& folder, const Event& event) {
  return append(events_path(folder), static_cast<char>(event.kind) + finding_to_json(event.finding) + '\n');
}

bool send_lines(const std::string& folder, const LineCoverage& lines) {
  return append(lines_path(folder), lines.encode());
}

}  // namespace warpfuzz::run
