#include "support/child_process.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

/// This runs in the child while it shares the parent's memory, so it only makes system calls. If it cannot
/// start the program, it leaves the cause in `error`.
[[noreturn, gnu::noinline]] void become(const ChildCommand& command, char* const* arguments,
                                        char* const* environment, volatile int& error) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  bool is_ready = true;
  for (const auto& [theirs, ours] : command.descriptors) is_ready = is_ready && dup2(ours, theirs) >= 0;
  if (command.blocked_signals) sigprocmask(SIG_SETMASK, &*command.blocked_signals, nullptr);
  if (is_ready) execvpe(command.file.c_str(), arguments, environment);
  error = errno;
  _exit(127);
}

/// `posix_spawn` cannot tie the child's life to its parent's, and `fork` would copy the page tables of a
/// supervisor that may hold gigabytes of a user's data.
[[gnu::noinline]] pid_t start(const ChildCommand& command, char* const* arguments, char* const* environment,
                              volatile int& error) {
  // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  const pid_t id = vfork();
  if (id == 0) become(command, arguments, environment, error);
  // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork,bugprone-unsafe-functions)
  if (id < 0) error = errno;
  return id;
}

}  // namespace

ChildProcess::ChildProcess(ChildCommand command) {
  std::vector<std::string> environment = environment_with(command.variables);
  volatile int error = 0;
  id_ = start(command, pointers_to(command.arguments).data(), pointers_to(environment).data(), error);
  if (error == 0) return;
  if (id_ > 0) wait();
  throw Refusal(fmt::format("cannot run {}: {}", command.arguments.front(), std::strerror(error)));
}

void ChildProcess::signal(int number) const {
  if (!status_) kill(id_, number);
}

std::optional<int> ChildProcess::poll() {
  int status = 0;
  if (!status_ && waitpid(id_, &status, WNOHANG) != 0) status_ = status;
  return status_;
}

int ChildProcess::wait() {
  for (int status = 0; !status_;) {
    if (waitpid(id_, &status, 0) >= 0 || errno != EINTR) status_ = status;
  }
  return *status_;
}

int ChildProcess::kill_and_wait() {
  signal(SIGKILL);
  return wait();
}

int shell_status(int status) { return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status); }

std::string environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace warpfuzz
