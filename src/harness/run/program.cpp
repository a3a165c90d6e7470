#include "harness/run/program.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "cuda/loader/rendezvous.hpp"
#include "harness/session/interrupt.hpp"
#include "support/errors.hpp"
#include "support/installation.hpp"
#include "support/process_status.hpp"
#include "support/strings.hpp"

namespace warpfuzz::run {
namespace {

/// The loader skips a longer entry of LD_AUDIT without a word.
constexpr size_t kMaxAuditorPath = 254;

std::string auditor_path() {
  const std::filesystem::path home = home_with(WARPFUZZ_AUDITOR);
  if (home.empty())
    throw Refusal("this program cannot find " WARPFUZZ_AUDITOR
                  "; use 'run' of the installed warpfuzz, or build this one again");
  const std::filesystem::path path = home / WARPFUZZ_AUDITOR;
  if (path.string().size() > kMaxAuditorPath || path.string().find(':') != std::string::npos) {
    throw Refusal(fmt::format(
        "the dynamic loader cannot use {}; move warpfuzz to a shorter path with no colon", path.string()));
  }
  return path;
}

sigset_t awaited_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGQUIT}) sigaddset(&signals, signal);
  if (!is_ignored(SIGHUP)) sigaddset(&signals, SIGHUP);
  return signals;
}

bool has_running_child(idtype_t kind, id_t id) {
  siginfo_t info{};
  return waitid(kind, id, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/// Returns how many it could kill.
size_t kill_children() {
  size_t killed = 0;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry("/proc", gone), end; entry != end; entry.increment(gone)) {
    const auto id = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    if (id > 0 && process_status(entry->path()).parent == getpid() && kill(id, SIGKILL) == 0) ++killed;
  }
  return killed;
}

/// Returns only if it fails.
void become(std::vector<std::string> command, const std::string& auditor,
            const std::string& exchange_folder) {
  const char* others = std::getenv("LD_AUDIT");
  const bool keep = others != nullptr && others[0] != '\0' && others != auditor;
  setenv("LD_AUDIT", (keep ? auditor + ":" + others : auditor).c_str(), 1);
  setenv(kFolderVariable, exchange_folder.c_str(), 1);

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  execvp(command[0].c_str(), pointers_to(command).data());
}

}  // namespace

Program::Program(const std::vector<std::string>& command, const std::string& exchange_folder) {
  const std::string auditor = auditor_path();
  std::array<int, 2> failure{};
  if (pipe2(failure.data(), O_CLOEXEC) != 0)
    throw Refusal(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
  // If it were ignored, as a parent may have left it, the program's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = awaited_signals();
  sigprocmask(SIG_BLOCK, &signals, &earlier_mask_);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  id_ = fork();
  int error = errno;
  if (id_ == 0) {
    sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
    become(command, auditor, exchange_folder);
    error = errno;
    _exit(write(failure[1], &error, sizeof(error)) > 0 ? 127 : 126);
  }
  close(failure[1]);
  const bool failed = id_ < 0 || read(failure[0], &error, sizeof(error)) > 0;
  close(failure[0]);
  if (!failed) return;
  if (id_ > 0) waitpid(id_, nullptr, 0);
  sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
  throw Refusal(fmt::format("cannot run {}: {}", command.front(), std::strerror(error)));
}

Program::~Program() {
  if (!status_) {
    kill(id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

void Program::wait_briefly() {
  const sigset_t signals = awaited_signals();
  const timespec limit = {.tv_nsec = 20'000'000};
  siginfo_t info{};
  const int signal = sigtimedwait(&signals, &info, &limit);
  if (signal > 0 && signal != SIGCHLD) {
    interrupted_ = true;
    // A terminal signals the whole process group.
    if (!status_ && info.si_code != SI_KERNEL) kill(id_, signal);
  }
  reap();
}

void Program::reap() {
  int status = 0;
  for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
    if (child == id_) status_ = status;
  }
}

Program::Leftovers Program::leftovers() const {
  if (has_running_child(P_PGID, static_cast<id_t>(getpgrp()))) return Leftovers::Jobs;
  return has_running_child(P_ALL, 0) ? Leftovers::Daemons : Leftovers::None;
}

/// The children of those that die become this process's own, and die in the next round.
void Program::kill_all() {
  if (!status_) kill(id_, SIGKILL);
  while (kill_children() > 0 || !status_) wait_briefly();
}

}  // namespace warpfuzz::run
