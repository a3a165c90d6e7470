#include "support/atomic_write.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kTemporaryPrefix = ".draft-";
/// A temporary file lives for a moment, but the clocks of machines that share a folder may differ.
constexpr std::chrono::hours kAbandonedAfter(1);
constexpr int kUnsupported = -1;

/// Containers that share a folder may have equal host names and process ids.
std::string temporary_in(const fs::path& folder) {
  uint64_t number = 0;
  if (getrandom(&number, sizeof number, 0) < 0)
    number = std::chrono::system_clock::now().time_since_epoch().count();
  return folder / fmt::format("{}{:016x}", kTemporaryPrefix, number);
}

int put_in_place(const std::string& temporary, const std::string& path, int error) {
  if (error == 0 && std::rename(temporary.c_str(), path.c_str()) != 0) error = errno;
  if (error != 0) unlink(temporary.c_str());
  return error;
}

/// A link cannot replace a file, so that still takes a temporary file, but one that is whole from the start.
int name_file(int file, const fs::path& folder, const std::string& path) {
  const std::string source = fmt::format("/proc/self/fd/{}", file);
  const auto link_as = [&](const std::string& name) {
    return linkat(AT_FDCWD, source.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  if (link_as(path)) return 0;
  if (errno != EEXIST) return kUnsupported;
  const std::string temporary = temporary_in(folder);
  return link_as(temporary) ? put_in_place(temporary, path, 0) : kUnsupported;
}

int write_unnamed(const fs::path& folder, const std::string& path, std::string_view content) {
  const int file = open((folder / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  if (file < 0) return kUnsupported;
  int error = write_all(file, content);
  if (error == 0) error = name_file(file, folder, path);
  close(file);
  return error;
}

}  // namespace

int write_all(int file, std::string_view content) {
  while (!content.empty()) {
    const ssize_t written = write(file, content.data(), content.size());
    if (written >= 0) content.remove_prefix(static_cast<size_t>(written));
    if (written < 0 && errno != EINTR) return errno;
  }
  return 0;
}

int write_atomically(const std::string& path, std::string_view content) {
  const fs::path folder = fs::path(path).parent_path();
  if (const int error = write_unnamed(folder, path, content); error != kUnsupported) return error;
  const std::string temporary = temporary_in(folder);
  const int file = open(temporary.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  if (file < 0) return errno;
  int error = write_all(file, content);
  if (close(file) != 0 && error == 0) error = errno;
  return put_in_place(temporary, path, error);
}

void remove_abandoned_temporaries(const std::string& folder) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with(kTemporaryPrefix)) continue;
    std::error_code gone;
    const fs::file_time_type written = entry->last_write_time(gone);
    if (!gone && fs::file_time_type::clock::now() - written > kAbandonedAfter)
      fs::remove(entry->path(), gone);
  }
}

}  // namespace warpfuzz
