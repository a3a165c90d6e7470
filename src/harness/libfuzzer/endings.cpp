#include "harness/libfuzzer/endings.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "device/host_frames/call_stack.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "harness/session/console.hpp"
#include "model/signal_finding.hpp"
#include "reports/output/sanitizer_text.hpp"
#include "reports/signature.hpp"

extern "C" [[gnu::weak]] void __sanitizer_print_stack_trace();

/// This is the callback that libFuzzer registers with the sanitizers, fuzzer::Fuzzer::StaticDeathCallback. It
/// is no public name.
[[gnu::weak]] void save_current_input() asm("_ZN6fuzzer6Fuzzer19StaticDeathCallbackEv");

namespace warpfuzz::libfuzzer {
namespace {

constexpr std::array kFatalSignals = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/// Signal handlers have no other way to their state.
struct CrashHandling {
  std::function<void(const Finding&)> report;
  std::array<struct sigaction, NSIG> previous{};
  std::array<char, size_t{2} << 20> stack{};  ///< Reading debug information takes much.
};
CrashHandling* crash_handling = nullptr;

Finding crash_finding(int signal) {
  Finding finding = signal_finding("the host", signal);
  finding.sites = {{.role = "host code", .host_addresses = device::current_stack()}};
  device::resolve_host_frames(finding);
  return finding;
}

/// The report is not safe in a handler, so a second fault goes straight to libFuzzer, and a deadlock to its
/// timeout.
void on_fatal_signal(int signal, siginfo_t* info, void* context) {
  for (const int fatal : kFatalSignals) sigaction(fatal, &crash_handling->previous[fatal], nullptr);
  crash_handling->report(crash_finding(signal));
  const struct sigaction& previous = crash_handling->previous[signal];
  if ((previous.sa_flags & SA_SIGINFO) != 0) return previous.sa_sigaction(signal, info, context);
  std::raise(signal);
}

}  // namespace

void print_finding(ReportedFinding reported) {
  SourceLines sources;
  reported.signature = signature_of(reported.finding, sources);
  std::fflush(stdout);
  std::fputs(finding_to_sanitizer_text(reported, sources, getpid()).c_str(), stderr);
}

void end_as_crash(int status) {
  // An abort saves the input too, but AddressSanitizer then adds a report that ClusterFuzz takes for the bug.
  if (save_current_input == nullptr) std::abort();
  save_current_input();
  _exit(status);
}

void end_as_refusal(const std::string& message) {
  std::fflush(stdout);
  Console().warn(message);
  _exit(2);
}

void report_host_crashes(std::function<void(const Finding&)> report) {
  if (__sanitizer_print_stack_trace != nullptr) return;
  crash_handling = new CrashHandling{std::move(report)};
  const stack_t stack = {.ss_sp = crash_handling->stack.data(), .ss_size = crash_handling->stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : kFatalSignals) sigaction(signal, &action, &crash_handling->previous[signal]);
}

}  // namespace warpfuzz::libfuzzer
