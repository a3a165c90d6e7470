#include "harness/run/crash_watch.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <thread>

#include "device/control.hpp"
#include "device/host_frames/call_stack.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "device/stack_overflow.hpp"
#include "harness/run/agent.hpp"
#include "harness/run/crash.hpp"

namespace warpfuzz::run {
namespace {

constexpr unsigned kSecondsToReportCrash = 10;

Membership* watched = nullptr;
int fatal_signal = 0;
std::array<char, size_t{1} << 20> signal_stack;

void die_of_fatal_signal(int /*alarm*/) {
  std::signal(fatal_signal, SIG_DFL);
  std::raise(fatal_signal);
}

/// The program's own signal stack may be too small for reading debug information.
bool is_on_a_small_stack() {
  stack_t stack = {};
  return sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_ONSTACK) != 0 &&
         stack.ss_size < signal_stack.size();
}

/// GoogleTest runs the statement that must die in a copy of the test program, and judges its end.
bool is_death_test(const Finding& crash) {
  std::error_code unknown;
  return std::ranges::any_of(
             crash.sites[0].stack,
             [](const SourceFrame& frame) { return frame.function.ends_with("::TestBody()"); }) &&
         std::filesystem::equivalent("/proc/self/exe", fmt::format("/proc/{}/exe", getppid()), unknown);
}

/// Finding the source line allocates, and the crash may have come inside the allocator, so an alarm limits
/// the attempt.
void report_crash(int signal) {
  constexpr size_t kDepth = 64;
  std::signal(SIGALRM, die_of_fatal_signal);
  alarm(kSecondsToReportCrash);
  Finding finding = crash_finding(program_invocation_short_name, signal);
  finding.sites.push_back({.role = "crash", .host_addresses = device::current_stack(kDepth)});
  const auto report = [&] {
    device::resolve_host_frames(finding);
    const EventKind kind = is_death_test(finding) ? EventKind::DeathTest : EventKind::Finding;
    watched->send(kind, std::move(finding));
  };
  // Another thread is the last resort, since it would wait for the loader's lock if this one holds that.
  is_on_a_small_stack() ? std::thread(report).join() : report();
}

void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  fatal_signal = signal;
  if (watched->is_watched()) {
    if (device::is_own_stack_overflow(*info)) refuse(std::string(device::kOutOfStack));
    if (device::case_summary().explains_host_failures()) {
      watched->shared().device_failed = watched->shared().cut_short = true;
    } else {
      const device::CallerOfBadJump caller(*info, context);
      report_crash(signal);
    }
    watched->leave_at_once();
  }
  die_of_fatal_signal(SIGALRM);
}

}  // namespace

void watch_for_crashes(Membership& membership) {
  watched = &membership;
  stack_t stack = {};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {.ss_sp = signal_stack.data(), .ss_size = signal_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  for (const int signal : kCrashSignals) {
    struct sigaction action = {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_sigaction = on_fatal_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace warpfuzz::run
