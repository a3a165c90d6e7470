// This library is preloaded into a program that is fuzzed whole, and makes it a worker. The program starts as
// usual, up to `main`. Each case then forks, and the child calls `main` with the case's arguments.
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include <cxxabi.h>
#include <sys/stat.h>
#include "cases/exceptions.hpp"
#include "cuda/loader/detour.hpp"
#include "cuda/loader/rendezvous.hpp"
#include "device/control.hpp"
#include "device/host_frames/symbolizer.hpp"
#include "device/host_frames/throw_site.hpp"
#include "device/modules/unlaunched_kernels.hpp"
#include "harness/execution/executor.hpp"
#include "harness/execution/worker_main.hpp"
#include "harness/program/arguments.hpp"
#include "support/child_process.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using Main = int(int, char**, char**);

ino_t channel_inode() {
  struct stat status{};
  return fstat(kChannelDescriptor, &status) == 0 ? status.st_ino : 0;
}

class ForkServer {
 public:
  ForkServer(Main* main, std::vector<std::string> command) : main_(main), inputs_(std::move(command)) {}

  void attach(SharedState& shared, Executor& executor, const std::function<void()>& serve) {
    shared_ = &shared;
    executor_ = &executor;
    serve_ = &serve;
  }

  /// Call it in place of `main`.
  void serve();
  void run_case(Case& c);
  /// The child ends its case, whichever way it exits. A crash leaves its record instead.
  void on_exit_call(int status) {
    if (getpid() == child_ && shared_->crash.signal == 0)
      end_case(status == 0 ? CaseStatus::Ran : CaseStatus::Rejected);
  }

 private:
  [[noreturn]] void run_program(Case& c, Invocation invocation);
  void end_case(CaseStatus status) {
    child_ = 0;
    forked_->has_lost_channel = channel_inode() != channel_inode_;
    executor_->end_forked_case(status, *forked_);
  }
  void wait_for(pid_t child);
  void require_no_strays() const;

  Main* main_;
  ProgramInputs inputs_;
  SharedState* shared_ = nullptr;
  Executor* executor_ = nullptr;
  const std::function<void()>* serve_ = nullptr;
  ForkedCase* forked_ = nullptr;
  sigset_t stray_signal_{};
  ino_t channel_inode_ = channel_inode();
  pid_t child_ = 0;  ///< Only the child has it.
  std::set<std::string, std::less<>> prepared_kernels_;
};

/// Neither `main` nor an exit handler takes a context.
ForkServer* server = nullptr;
std::optional<int> exit_status;  ///< A child has it once it has called `exit`.

[[noreturn]] void end_process(int status) {
  server->on_exit_call(status);
  while (true) syscall(SYS_exit_group, status);
}

/// It takes the place of the loader's exit handler, which runs after all of the program's own. That one would
/// take this library apart.
void end_after_destructors() {
  std::fflush(stdout);
  if (exit_status) end_process(*exit_status);
}

void ForkServer::serve() {
  void* memory = mmap(nullptr, sizeof(ForkedCase), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED || !run::detour(run::c_library_function("_exit"), end_process))
    executor_->refuse(fmt::format("the fork server cannot start: {}", std::strerror(errno)));
  forked_ = new (memory) ForkedCase;
  sigemptyset(&stray_signal_);
  sigaddset(&stray_signal_, run::kStraySignal);
  sigprocmask(SIG_BLOCK, &stray_signal_, nullptr);
  // Otherwise every child with a finding would read the debug information anew.
  Finding here = {.sites = {{.host_addresses = {reinterpret_cast<uintptr_t>(main_) + 1}}}};
  device::resolve_host_frames(here);
  for (const device::FatBinary* binary : device::registry().binaries())
    executor_->add_unlaunched(
        device::unlaunched_kernels(*binary, device::configured_model().architecture(), {}));
  (*serve_)();
}

void ForkServer::run_case(Case& c) {
  Invocation invocation = inputs_.draw(c);
  forked_->has_ended = false;
  shared_->crash = {};
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw Refusal(fmt::format("cannot fork: {}", std::strerror(errno)));
  if (child == 0) run_program(c, std::move(invocation));
  wait_for(child);
  require_no_strays();
  if (forked_->has_ended && forked_->has_lost_channel)
    throw Refusal(fmt::format("the program closes descriptor {}, through which its findings would come",
                              kChannelDescriptor));
  // The program has been replaced by another, or has made the system call itself.
  if (!forked_->has_ended && shared_->crash.signal == 0 && WIFEXITED(shared_->crash.status)) c.reject();
  executor_->take_forked_case(*forked_);
  for (const std::string_view kernel : split_lines(forked_->has_ended ? forked_->kernels.view() : "")) {
    if (prepared_kernels_.emplace(kernel).second) device::prepare_kernel(kernel);
  }
}

/// The child is reaped only once the supervisor has been told, lest that signal some other process. What it
/// has started ends with it.
void ForkServer::wait_for(pid_t child) {
  shared_->case_process = child;
  for (siginfo_t ended{};
       waitid(P_PID, static_cast<id_t>(child), &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR;) {
  }
  shared_->case_process = 0;
  kill(-child, SIGKILL);
  waitpid(child, &shared_->crash.status, 0);
}

void ForkServer::require_no_strays() const {
  const timespec no_wait = {};
  if (sigtimedwait(&stray_signal_, nullptr, &no_wait) > 0)
    throw Refusal(
        "the program starts another that uses CUDA, which cannot be followed; name that one itself");
}

void ForkServer::run_program(Case& c, Invocation invocation) {
  child_ = getpid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // A group of its own also keeps the terminal's signals from it.
  setpgid(0, 0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  record_own_crashes();
  if (!invocation.stdin_path.empty())
    dup2(open(invocation.stdin_path.c_str(), O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (!c.describing()) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  on_exit([](int status, void* /*context*/) { exit_status = status; }, nullptr);
  std::vector<char*> arguments = pointers_to(invocation.arguments);
  device::CallStack thrown_at;
  try {
    device::call_noting_throws(
        [&] { std::exit(main_(static_cast<int>(invocation.arguments.size()), arguments.data(), environ)); },
        thrown_at);
  } catch (const abi::__forced_unwind&) {
    executor_->refuse(
        "the program ends its main thread with pthread_exit, which the fork server cannot follow");
  } catch (...) {
    ExceptionOutcome outcome = outcome_of(std::current_exception(), std::move(thrown_at));
    if (outcome.crash) c.recorder().report(std::move(*outcome.crash));
    end_case(outcome.crash ? CaseStatus::Ran : CaseStatus::Skipped);
  }
  end_process(0);
}

/// The programs that this one starts must not become workers too.
std::vector<std::string> take_worker_arguments() {
  const std::string lines = environment_variable(run::kWorkerVariable);
  const std::string preload = environment_variable("LD_PRELOAD");
  setenv("LD_PRELOAD", preload.substr(preload.find(':') + 1).c_str(), 1);
  setenv(run::kForkServerVariable, std::to_string(getpid()).c_str(), 1);
  const std::vector<std::string_view> words = split_lines(lines);
  return {words.begin(), words.end()};
}

}  // namespace
}  // namespace warpfuzz

/// The destructors and exit handlers of this library, libFuzzer's among them, must not run when a child
/// exits.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __cxa_atexit(void (* /*handler*/)(void*), void* /*argument*/, void* /*library*/) noexcept {
  return 0;
}

/// The C library calls the program's constructors from here. They run after the device is set up, so they may
/// use it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __libc_start_main(warpfuzz::Main* main, int count, char** words, void* init, void* fini,
                                 void* /*loader_fini*/, void* stack_end) try {
  using namespace warpfuzz;
  auto* const start = reinterpret_cast<decltype(__libc_start_main)*>(dlsym(RTLD_NEXT, "__libc_start_main"));
  const std::vector<std::string> arguments = take_worker_arguments();
  server = new ForkServer(main, {words, words + count});
  register_property({arguments.at(2), [](Case& c) { server->run_case(c); }});
  serve_if_worker(arguments, [&](SharedState& shared, Executor& executor,
                                 const std::function<void()>& serve) {
    server->attach(shared, executor, serve);
    Main* const serve_as_main = [](int /*count*/, char** /*words*/, char** /*environment*/) -> int {
      server->serve();
      _exit(0);
    };
    start(serve_as_main, count, words, init, fini, reinterpret_cast<void*>(end_after_destructors), stack_end);
  });
  _exit(2);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  _exit(2);
}
