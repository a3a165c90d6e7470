#include "drivers/run/agent.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "common/errors.hpp"
#include "drivers/run/crash.hpp"
#include "drivers/run/exchange.hpp"
#include "runtime/control.hpp"
#include "runtime/host_frames/call_stack.hpp"
#include "runtime/host_frames/symbolizer.hpp"

namespace warpfuzz::run {
namespace {

constexpr unsigned kSecondsToReportCrash = 10;

struct Agent {
  std::string folder;
  SharedState& shared;
  pid_t process =
      getpid();  ///< A child that is only forked, such as a death test, is not watched unless it starts CUDA.
  bool exiting = false;
  int fatal_signal = 0;
  LineCoverage unsent_lines = {};
};
Agent* agent = nullptr;
std::array<char, size_t{1} << 20> signal_stack;

void send(EventKind kind, Finding finding) {
  if (!send_event(agent->folder, {kind, std::move(finding)})) agent->shared.lost_event = true;
}

void share_device_failure() {
  if (runtime::case_summary().device_failed) agent->shared.device_failed = true;
}

void on_finding(Finding finding) {
  if (finding.unproven) {
    refuse(
        fmt::format("kernel {} has not ended after {} warp instructions, and is not provably stuck; if it "
                    "only needs longer, raise "
                    "--instruction-budget",
                    finding.kernel, agent->shared.settings.launches.instruction_budget));
  }
  share_device_failure();
  send(EventKind::Finding, std::move(finding));
}

void die_of_fatal_signal(int /*alarm*/) {
  std::signal(agent->fatal_signal, SIG_DFL);
  std::raise(agent->fatal_signal);
}

/// The program's own signal stack may be too small for reading debug information.
bool is_on_a_small_stack() {
  stack_t stack = {};
  return sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_ONSTACK) != 0 &&
         stack.ss_size < signal_stack.size();
}

/// Finding the source line allocates, and the crash may have come inside the allocator, so an alarm limits
/// the attempt.
void on_fatal_signal(int signal) {
  agent->fatal_signal = signal;
  if (getpid() == agent->process && !runtime::case_summary().device_failed) {
    std::signal(SIGALRM, die_of_fatal_signal);
    alarm(kSecondsToReportCrash);
    Finding finding = crash_finding(program_invocation_short_name, signal);
    finding.sites.push_back({.role = "crash", .host_addresses = runtime::current_stack()});
    const auto report = [&] {
      runtime::resolve_host_frames(finding);
      send(EventKind::Finding, std::move(finding));
    };
    // Another thread is the last resort, since it would wait for the loader's lock if this one holds that.
    if (is_on_a_small_stack()) {
      std::thread(report).join();
    } else {
      report();
    }
  }
  die_of_fatal_signal(SIGALRM);
}

void watch_for_crashes() {
  stack_t stack = {};
  if (sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {.ss_sp = signal_stack.data(), .ss_size = signal_stack.size()};
    sigaltstack(&stack, nullptr);
  }
  for (const int signal : kCrashSignals) {
    struct sigaction action = {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) continue;
    action.sa_handler = on_fatal_signal;
    action.sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
}

/// The driver shuts down in an exit handler, and those that are registered later run earlier.
void sweep_gpu_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (getpid() == agent->process) runtime::sweep_gpu();
  });
}

void use_gpu(const GpuUse& use, runtime::Options& options) {
  options.gpu = {.settings = use.settings,
                 .driver_file = real_driver_in(agent->folder),
                 .on_hang = [](const Finding& finding) {
                   agent->shared.device_failed = true;
                   send(EventKind::Finding, finding);
                   std::_Exit(1);
                 }};
  options.on_first_call = [count = options.on_first_call] {
    // The library that was loaded first answers to the name, so the program's own requests still get the
    // stand-in.
    dlopen(gpu::kDriverFile, RTLD_NOW);
    count();
  };
  options.on_device_work = [count = options.on_device_work](bool running) {
    sweep_gpu_at_exit();
    count(running);
  };
  options.on_memory_cap = [] { refuse("the GPU has too little free memory for the program and its guards"); };
}

runtime::Options runtime_options(const Settings& settings) {
  runtime::Options options = {.backend = {.model = chosen_device(),
                                          .checks = settings.checks,
                                          .report_same_value_stores = settings.report_same_value_stores,
                                          .memory_cap = settings.memory_cap,
                                          .on_finding = on_finding},
                              .on_refusal = refuse};
  // As on a GPU, output that no synchronisation has fetched is lost at exit.
  options.backend.on_printf = [](std::string_view text) {
    if (!agent->exiting) std::fwrite(text.data(), 1, text.size(), stdout);
  };
  options.backend.on_line = [](std::string_view file, uint32_t line, bool reached) {
    agent->unsent_lines.add(file, line, reached);
  };
  options.on_device_work = [](bool running) {
    if (!agent->unsent_lines.empty() && send_lines(agent->folder, agent->unsent_lines))
      agent->unsent_lines = {};
    if (running) ++agent->shared.launches;
    share_device_failure();
  };
  options.on_first_call = [] {
    agent->process = getpid();
    ++agent->shared.cuda_processes;
  };
  options.on_memory_cap = [] {
    refuse(fmt::format(
        "the program's device memory and the checkers' state need more than {} MiB; raise --memory-cap",
        agent->shared.settings.memory_cap >> 20));
  };
  if (settings.gpu) use_gpu(*settings.gpu, options);
  return options;
}

[[gnu::constructor]] void start() {
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr) return;
  try {
    agent = new Agent{folder, join_exchange(folder)};
  } catch (const Refusal& refusal) {
    refuse(refusal.what());
  }
  runtime::configure(runtime_options(agent->shared.settings));
  runtime::begin_case(agent->shared.settings.launches);
  watch_for_crashes();
}

/// It runs after the destructors of everything that uses CUDA.
[[gnu::destructor]] void finish() {
  if (agent == nullptr || getpid() != agent->process) return;
  agent->exiting = true;
  runtime::end_case();
}

}  // namespace

const DeviceModel& chosen_device() {
  return agent == nullptr ? runtime::device_models().front()
                          : runtime::device_model_named(agent->shared.settings.device.data());
}

void refuse(const std::string& message) {
  if (agent == nullptr) {
    fmt::print(stderr, "warpfuzz: {}\n", message);
  } else {
    send(EventKind::Refusal, {.message = fmt::format("{}: {}", program_invocation_short_name, message)});
  }
  std::fflush(nullptr);
  std::_Exit(2);
}

}  // namespace warpfuzz::run
