#include "harness/run/program.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>

#include "cuda/loader/rendezvous.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/workers/audited.hpp"
#include "support/process_status.hpp"

namespace warpfuzz::run {
namespace {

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

}  // namespace

Program::AwaitedSignals::AwaitedSignals() {
  // If SIGCHLD were ignored, as a parent may have left it, the program's status would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  const sigset_t signals = awaited_signals();
  sigprocmask(SIG_BLOCK, &signals, &earlier_mask);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Program::AwaitedSignals::~AwaitedSignals() { sigprocmask(SIG_SETMASK, &earlier_mask, nullptr); }

Program::Program(const std::vector<std::string>& command, const std::string& exchange_folder)
    : child_({.file = command.front(),
              .arguments = command,
              .variables = {auditor_variable(), {kFolderVariable, exchange_folder}},
              .blocked_signals = signals_.earlier_mask}) {}

void Program::wait_briefly() {
  const sigset_t signals = awaited_signals();
  const timespec limit = {.tv_nsec = 20'000'000};
  siginfo_t info{};
  const int signal = sigtimedwait(&signals, &info, &limit);
  if (signal > 0 && signal != SIGCHLD) {
    interrupted_ = true;
    // A terminal signals the whole process group.
    if (info.si_code != SI_KERNEL) child_.signal(signal);
  }
  reap();
}

/// Adopted descendants must be reaped too, but the program's own status is left for `child_` to take.
void Program::reap() {
  for (siginfo_t ended{}; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;
       ended = {}) {
    if (ended.si_pid == id() && !status_) {
      status_ = child_.wait();
    } else {
      waitpid(ended.si_pid, nullptr, 0);
    }
  }
}

Program::Leftovers Program::leftovers() const {
  if (has_running_child(P_PGID, static_cast<id_t>(getpgrp()))) return Leftovers::Jobs;
  return has_running_child(P_ALL, 0) ? Leftovers::Daemons : Leftovers::None;
}

/// The children of those that die become this process's own, and die in the next round.
void Program::kill_all() {
  child_.signal(SIGKILL);
  while (kill_children() > 0 || !status_) wait_briefly();
}

}  // namespace warpfuzz::run
