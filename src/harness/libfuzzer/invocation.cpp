#include "harness/libfuzzer/invocation.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <system_error>

#include "cases/trace.hpp"
#include "reports/output/sanitizer_text.hpp"
#include "support/errors.hpp"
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
  std::vector<std::string> words = Invocation{program, flags, files}.arguments();
  const std::string self = own_path();
  pid_t child = 0;
  const int error = posix_spawn(&child, self.c_str(), nullptr, nullptr, pointers_to(words).data(), environ);
  if (error != 0)
    throw Refusal(fmt::format("cannot start {}: {}", self, std::system_category().message(error)));
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string Invocation::token_of_file() const {
  const std::string command = shell_quote(own_path()) + " " + shell_quote(paths.at(0)) + " 2>&1";
  // NOLINTNEXTLINE(bugprone-command-processor): every word is quoted.
  FILE* pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) throw Refusal("cannot run " + command);
  std::string output;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) output += static_cast<char>(c);
  pclose(pipe);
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
