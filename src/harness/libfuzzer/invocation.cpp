#include "harness/libfuzzer/invocation.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <filesystem>
#include <system_error>

#include "cases/trace.hpp"
#include "reports/output/sanitizer_text.hpp"
#include "support/child_process.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/scope_exit.hpp"
#include "support/strings.hpp"

namespace warpfuzz::libfuzzer {
namespace {

std::string own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

}  // namespace

Invocation Invocation::parse(const std::vector<std::string>& arguments) {
  Invocation invocation = {.program = arguments.at(0)};
  for (size_t i = 1; i < arguments.size(); ++i) {
    const bool is_path = !arguments[i].starts_with('-') && invocation.number("ignore_remaining_args", 0) == 0;
    (is_path ? invocation.paths : invocation.flags).push_back(arguments[i]);
  }
  return invocation;
}

bool Invocation::replays() const {
  return !paths.empty() && std::ranges::all_of(paths, [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
  });
}

bool Invocation::merges() const {
  return number("merge", 0) != 0 || number("set_cover_merge", 0) != 0 || number("merge_inner", 0) != 0;
}

std::vector<std::string> Invocation::arguments() const {
  std::vector<std::string> words = {program};
  // The last of two equal flags holds. A replay has no limit, and -minimize_crash sets its own.
  if (!replays()) words.push_back(fmt::format("-max_len={}", Trace::kMaxChoiceBytes));
  words.insert(words.end(), paths.begin(), paths.end());
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

int Invocation::run_on(const std::vector<std::string>& files) const {
  return shell_status(ChildProcess({own_path(), Invocation{program, flags, files}.arguments()}).wait());
}

std::string Invocation::token_of_file() const {
  const int file = memfd_create("output", MFD_CLOEXEC);
  if (file < 0) throw Refusal(fmt::format("cannot make a temporary file: {}", std::strerror(errno)));
  const ScopeExit close_file([&] { close(file); });
  ChildProcess({.file = own_path(),
                .arguments = {program, paths.at(0)},
                .descriptors = {{STDOUT_FILENO, file}, {STDERR_FILENO, file}}})
      .wait();
  const std::string output = read_file(fmt::format("/proc/self/fd/{}", file), SIZE_MAX);
  for (const std::string_view line : split_lines(output)) {
    if (line.starts_with(kDedupMark)) return std::string(line.substr(kDedupMark.size()));
  }
  return "";
}

int Invocation::number(const std::string& flag, int fallback) const {
  const std::string prefix = "-" + flag + "=";
  for (const std::string& word : flags) {
    if (word.starts_with(prefix))
      std::from_chars(word.data() + prefix.size(), word.data() + word.size(), fallback);
  }
  return fallback;
}

}  // namespace warpfuzz::libfuzzer
