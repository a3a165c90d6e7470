#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

#include "cli/command.hpp"
#include "cli/starter_files.hpp"
#include "harness/session/console.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/installation.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

std::string cmake_quote(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '$') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

std::vector<StarterFile> project_files(const std::string& home) {
  constexpr std::string_view kMark = "<HOME>";
  std::vector<StarterFile> files = starter_files();
  for (StarterFile& file : files) {
    const size_t at = file.text.find(kMark);
    if (at != std::string::npos) file.text.replace(at, kMark.size(), cmake_quote(home));
  }
  return files;
}

void require_absent(const fs::path& folder, const std::vector<StarterFile>& files) {
  std::vector<std::string> present;
  std::error_code ignored;
  for (const StarterFile& file : files) {
    if (fs::exists(fs::symlink_status(folder / file.name, ignored))) present.push_back(file.name);
  }
  if (present.empty()) return;
  throw Refusal(fmt::format("{} already has {}, so nothing was written; name a new folder", folder.string(),
                            join(present, ", ")));
}

/// Fails rather than replace a file that has appeared meanwhile.
void create_file(const fs::path& path, const std::string& text) {
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  const bool written = file >= 0 && write(file, text.data(), text.size()) == std::ssize(text);
  const int error = errno;
  if (file >= 0) close(file);
  if (!written) throw Refusal(fmt::format("cannot write {}: {}", path.string(), std::strerror(error)));
}

int init(const std::vector<std::string>& folders) {
  if (folders.size() != 1 || folders[0].empty()) throw Refusal("'init' takes one folder");
  const fs::path folder = folders[0].starts_with('-') ? "./" + folders[0] : folders[0];
  const std::string home = home_with("lib/cmake/warpfuzz/warpfuzz-config.cmake");
  if (home.empty())
    throw Refusal("this program is not part of an installation or a build of warpfuzz; use one that is");
  const std::vector<StarterFile> files = project_files(home);
  require_absent(folder, files);
  make_folder(folder);
  std::vector<std::string> names;
  for (const StarterFile& file : files) {
    create_file(folder / file.name, file.text);
    names.push_back(file.name);
  }
  Console().print(fmt::format(
      "wrote {}. Next:\n  cd {}\n  cmake -B build && cmake --build build\n  build/properties check",
      join(names, ", "), shell_quote(folder.string())));
  return kExitClean;
}

}  // namespace

Action declare_init(OptionList& options) {
  const auto folders = std::make_shared<std::vector<std::string>>();
  options.operands("DIR", "Where to write it; no file there is ever replaced", *folders, true);
  return [folders](const std::string& /*program*/) { return init(*folders); };
}

}  // namespace warpfuzz
