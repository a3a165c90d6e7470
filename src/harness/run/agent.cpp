#include "harness/run/agent.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "cuda/loader/rendezvous.hpp"
#include "device/control.hpp"
#include "device/host_frames/script.hpp"
#include "device/modules/registry.hpp"
#include "device/modules/unlaunched_kernels.hpp"
#include "harness/export/exporter.hpp"
#include "harness/run/crash_watch.hpp"
#include "harness/run/running_test.hpp"
#include "model/function_names.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz::run {
namespace {

/// A program that checks its errors has this long to say so and to clean up.
constexpr std::chrono::seconds kAfterFatalFault(3);

struct KnownKernel {
  std::string title;
  bool is_checked = true;
};

struct Agent {
  Membership& run;
  bool exiting = false;
  LineCoverage unsent_lines = {};
  std::map<const KernelInfo*, KnownKernel> kernels = {};
  std::set<CodeChoice> code = {};
  std::mutex mutex = {};  ///< It guards `launched`, which `exit` reads without the runtime's lock.
  LineCoverage launched = {};
  std::unique_ptr<Exporter> exporter = {};
};
Agent* agent = nullptr;

SharedState& shared() { return agent->run.shared(); }

void share_device_failure() {
  const device::CaseSummary summary = device::case_summary();
  if (summary.explains_host_failures()) shared().device_failed = true;
  if (summary.abandoned_a_launch) shared().cut_short = true;
}

/// A test runner goes on with its next test.
void give_up(const std::string& message) {
  if (RunningTest* test = RunningTest::current()) return test->add_refusal(message);
  refuse(message);
}

void offer_for_export(const Finding& finding) {
  try {
    if (agent->exporter && !agent->run.accepts(finding)) agent->exporter->offer(finding);
  } catch (const Refusal& refusal) {
    refuse(refusal.what());
  }
}

void on_finding(const Finding& finding) {
  if (finding.unproven && finding.host_side) {
    const SourceFrame* frame = blamed_frame(finding.sites.front());
    const SourceFrame& kernel = finding.sites.back().stack.front();
    const SourceFrame& place = frame != nullptr && frame->line != 0 ? *frame : kernel;
    return give_up(fmt::format(
        "{}:{}: {}, and is not provably stuck; if it only needs longer, raise --instruction-budget",
        place.file, place.line, finding.message));
  }
  if (finding.unproven) {
    return give_up(
        fmt::format("kernel {} has not ended after {} warp instructions, and is not provably stuck; if it "
                    "only needs longer, raise --instruction-budget",
                    finding.kernel, shared().settings.launches.instruction_budget));
  }
  share_device_failure();
  RunningTest* test = RunningTest::current();
  test != nullptr ? test->add_finding(finding)
                  : static_cast<void>(agent->run.send(EventKind::Finding, finding));
  offer_for_export(finding);
}

void on_tolerated(Finding finding) {
  if (RunningTest* test = RunningTest::current()) test->add_tolerated(finding);
  agent->run.send(EventKind::Tolerated, std::move(finding));
}

bool is_selected(const KernelInfo& kernel) {
  const std::vector<std::string_view> globs = split_lines(shared().settings.kernel_globs.data());
  uint64_t matched = 0;
  for (size_t i = 0; i < globs.size(); ++i)
    matched |= matches_kernel(std::string(globs[i]), kernel.name) ? uint64_t{1} << i : 0;
  shared().matched_globs |= matched;
  return globs.empty() || matched != 0;
}

bool on_launch(const KernelInfo& kernel) {
  const auto [entry, is_new] = agent->kernels.try_emplace(&kernel);
  KnownKernel& known = entry->second;
  if (is_new) {
    known = {kernel_title(kernel.name), is_selected(kernel)};
    const KernelSource source = {kernel.location.file, kernel.name, kernel.location.line};
    agent->unsent_lines.add(source, true);
    const std::lock_guard lock(agent->mutex);
    agent->launched.add(source, true);
  }
  Member& member = agent->run.member();
  member.kernel[known.title.copy(member.kernel.data(), member.kernel.size() - 1)] = '\0';
  member.blocks = 0;
  ++shared().launches;
  if (!known.is_checked) ++shared().unchecked_launches;
  return known.is_checked;
}

void on_kernel_step(const OperationResult& result) {
  shared().sampling.add(result.sampling);
  if (result.is_repeat) ++shared().repeated_launches;
}

void on_code(const CodeChoice& choice) {
  if (agent->code.insert(choice).second)
    agent->run.send(EventKind::Code, {.message = choice.on_card, .label = choice.taken});
}

void on_routine() {
  ++shared().library_calls;
  if (shared().has_kernels) return;
  for (const device::FatBinary* binary : device::registry().binaries()) {
    if (!binary->kernels.empty() && !device::is_in_framework(binary->wrapper)) shared().has_kernels = true;
  }
}

void on_device_work(bool running) {
  agent->run.member().is_in_kernel = running;
  if (!agent->unsent_lines.empty() && send_lines(agent->run.folder(), agent->unsent_lines))
    agent->unsent_lines = {};
  share_device_failure();
}

void on_progress(uint64_t finished, uint64_t blocks) {
  agent->run.member().finished_blocks = finished;
  agent->run.member().blocks = blocks;
}

/// No CUDA call can succeed any more, so a program that ignores errors might loop for ever.
void end_soon() {
  shared().cut_short = true;
  if (RunningTest::current() != nullptr) return;
  [[maybe_unused]] static const bool kIsEnding = [] {
    std::thread([] {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      std::this_thread::sleep_for(kAfterFatalFault);
      if (ftrylockfile(stdout) == 0) std::fflush(stdout);
      const std::string note = fmt::format(
          "warpfuzz: ending {}, whose CUDA calls all fail since that fault\n", program_invocation_short_name);
      [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, note.data(), note.size());
      std::_Exit(1);
    }).detach();
    return true;
  }();
}

void name_unlaunched_kernels(const device::FatBinary& binary) {
  if (!agent->run.is_watched() || device::is_in_framework(binary.wrapper)) return;
  const std::lock_guard lock(agent->mutex);
  send_lines(agent->run.folder(),
             device::unlaunched_kernels(binary, device::configured_model().architecture(), agent->launched));
}

/// The driver shuts down in an exit handler, and those that are registered later run earlier.
void sweep_gpu_at_exit() {
  [[maybe_unused]] static const int registered = std::atexit([] {
    if (agent->run.is_watched()) device::sweep_gpu();
  });
}

void use_gpu(const GpuUse& use, device::Options& options) {
  options.gpu = {.settings = use.settings,
                 .driver_file = real_driver_in(agent->run.folder()),
                 .on_hang = [](const Finding& finding) {
                   shared().device_failed = shared().cut_short = true;
                   agent->run.send(EventKind::Finding, finding);
                   agent->run.leave_at_once();
                   std::_Exit(1);
                 }};
  options.on_first_call = [count = options.on_first_call] {
    // The library that was loaded first answers to the name, so the program's own requests still get the
    // stand-in.
    dlopen(gpu::kDriverFile, RTLD_NOW);
    count();
  };
  options.on_device_work = [](bool running) {
    sweep_gpu_at_exit();
    on_device_work(running);
  };
  options.on_unload = nullptr;
  options.on_memory_cap = [] {
    give_up("the GPU has too little free memory for the program and its guards");
  };
}

BackendOptions backend_options(const Settings& settings) {
  return {.model = device::device_model_named(settings.device.data()),
          .devices = settings.gpus,
          .checks = settings.checks,
          .report_same_value_stores = settings.report_same_value_stores,
          .memory_cap = settings.memory_cap,
          .on_finding = on_finding,
          .accepts = [](const Finding& fault) { return agent->run.accepts(fault); },
          .on_tolerated = on_tolerated,
          .on_progress = on_progress,
          // As on a GPU, output that no synchronisation has fetched is lost at exit.
          .on_printf =
              [](std::string_view text) {
                if (!agent->exiting) std::fwrite(text.data(), 1, text.size(), stdout);
              },
          .on_line = [](std::string_view file, uint32_t line,
                        bool reached) { agent->unsent_lines.add(file, line, reached); },
          .transcriber = agent->exporter ? &agent->exporter->transcriber() : nullptr};
}

device::Options core_options(const Settings& settings) {
  device::Options options = {.backend = backend_options(settings),
                             .on_refusal = give_up,
                             .on_device_work = on_device_work,
                             .on_launch = on_launch,
                             .on_kernel_step = on_kernel_step,
                             .on_code = on_code,
                             .on_device_lost = end_soon,
                             .on_unload = name_unlaunched_kernels,
                             .counts_unset_downloads = !settings.gpu};
  options.on_routine = on_routine;
  options.on_first_call = [] {
    agent->run.member();
    ++shared().cuda_processes;
  };
  options.on_memory_cap = [] {
    give_up(fmt::format(
        "the program's device memory and the checkers' state need more than {} MiB; raise --memory-cap",
        shared().settings.memory_cap >> 20));
  };
  if (settings.gpu) use_gpu(*settings.gpu, options);
  return options;
}

void tell_fork_server_of_first_call(pid_t server) {
  device::configure({.on_first_call = [server] {
    kill(server, kStraySignal);
    std::_Exit(2);
  }});
}

[[gnu::constructor]] void start() {
  if (const char* server = std::getenv(kForkServerVariable))
    return tell_fork_server_of_first_call(static_cast<pid_t>(std::strtol(server, nullptr, 10)));
  Membership* membership = Membership::join();
  if (membership == nullptr) return;
  agent = new Agent{*membership};
  if (const ExportRequest& request = shared().settings.export_request; request.is_made())
    agent->exporter = std::make_unique<Exporter>(request);
  device::configure(core_options(shared().settings));
  device::begin_case(shared().settings.launches);
  watch_for_crashes(*membership);
}

/// It runs after the destructors of everything that uses CUDA.
[[gnu::destructor]] void finish() {
  if (agent == nullptr || !agent->run.is_watched()) return;
  agent->exiting = true;
  device::end_case();
  share_device_failure();
  agent->run.leave();
}

}  // namespace

Membership* membership_of_run() { return agent == nullptr ? nullptr : &agent->run; }

void refuse(const std::string& message) {
  if (agent == nullptr) {
    fmt::print(stderr, "warpfuzz: {}\n", message);
  } else {
    agent->run.send(EventKind::Refusal,
                    {.message = fmt::format("{}: {}", program_invocation_short_name, message)});
    agent->run.leave_at_once();
  }
  std::fflush(nullptr);
  std::_Exit(2);
}

}  // namespace warpfuzz::run
