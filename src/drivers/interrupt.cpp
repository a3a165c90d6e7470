#include "drivers/interrupt.hpp"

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
  // If the parent ignored it, the exit status of workers would be lost.
  std::signal(SIGCHLD, SIG_DFL);
  // A write over the limit on file sizes then fails as it does on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

bool was_interrupted() { return interrupt_came; }

}  // namespace warpfuzz
