#include "harness/session/interrupt.hpp"

#include <atomic>
#include <csignal>

namespace warpfuzz {
namespace {

std::atomic<bool> interrupt_came = false;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupt_came = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
  if (!is_ignored(SIGHUP)) sigaction(SIGHUP, &action, nullptr);
  // If the parent ignored it, the exit status of workers would be lost.
  std::signal(SIGCHLD, SIG_DFL);
}

bool was_interrupted() { return interrupt_came; }

void survive_failed_writes() {
  // Unlike SIG_IGN, a handler is not inherited through exec.
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (!is_ignored(signal)) std::signal(signal, [](int /*signal*/) {});
  }
}

bool is_ignored(int signal) {
  struct sigaction action{};
  return sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN;
}

}  // namespace warpfuzz
