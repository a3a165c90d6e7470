#include "support/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "support/atomic_write.hpp"
#include "support/errors.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(std::string_view action, const std::string& path, int error) {
  throw Refusal(fmt::format("cannot {} {}: {}", action, path, std::strerror(error)));
}

void require_within(uint64_t bytes, size_t max_bytes, const std::string& path) {
  if (bytes <= max_bytes) return;
  const std::string limit = max_bytes % (1 << 20) == 0 ? fmt::format("{} MiB", max_bytes >> 20)
                                                       : fmt::format("{} bytes", max_bytes);
  throw Refusal(fmt::format("cannot read {}: it is over the limit of {}", path, limit));
}

/// Returns zero or an `errno`.
int write_whole(const std::string& path, std::string_view content, int flags) {
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC | flags, 0666);
  if (file < 0) return errno;
  int error = write_all(file, content);
  if (close(file) != 0 && error == 0) error = errno;
  return error;
}

}  // namespace

std::string read_file(const std::string& path, size_t max_bytes) {
  const auto close_file = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close_file)> file(std::fopen(path.c_str(), "rbe"), close_file);
  if (!file) refuse("read", path, errno);
  struct stat status{};
  const bool knows_size = fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode);
  const auto expected = static_cast<uint64_t>(knows_size ? status.st_size : 0);
  require_within(expected, max_bytes, path);
  std::string content;
  content.reserve(expected);
  std::array<char, 16384> buffer;
  while (const size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get())) {
    require_within(content.size() + size, max_bytes, path);
    content.append(buffer.data(), size);
  }
  if (std::ferror(file.get()) != 0) refuse("read", path, errno);
  return content;
}

std::string read_if_present(const std::string& path, size_t max_bytes) {
  std::error_code ignored;
  try {
    return fs::is_regular_file(path, ignored) ? read_file(path, max_bytes) : "";
  } catch (const Refusal&) {
    return "";
  }
}

void make_folder(const std::string& path) {
  std::error_code error;
  if (!path.empty()) fs::create_directories(path, error);
  if (error) refuse("create the folder", path, error.value());
}

void write_file_atomically(const std::string& path, std::string_view content) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    const int mode = fs::is_regular_file(path, ignored) && !path.starts_with("/dev/") ? O_TRUNC : O_APPEND;
    if (const int error = write_whole(path, content, O_CREAT | mode)) refuse("write", path, error);
    return;
  }
  make_folder(fs::path(path).parent_path());
  if (const int error = write_atomically(path, content)) refuse("write", path, error);
}

std::string short_path(const std::string& path) {
  std::error_code error;
  const fs::path normal = fs::path(path).lexically_normal();
  const fs::path inside = normal.lexically_relative(fs::current_path(error));
  return error || inside.empty() || *inside.begin() == ".." ? normal : inside;
}

}  // namespace warpfuzz
