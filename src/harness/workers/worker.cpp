#include "harness/workers/worker.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "device/stack_overflow.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "harness/workers/gpu_rules.hpp"
#include "harness/workers/python_workers.hpp"
#include "harness/workers/sanitizers.hpp"
#include "model/signal_finding.hpp"
#include "reports/output/json.hpp"
#include "support/errors.hpp"
#include "support/resident_bytes.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr int kTickMilliseconds = 10;
constexpr double kSecondsToRecordCrash = 2;
/// This is enough for what AddressSanitizer prints after its verdict.
constexpr size_t kKeptOutput = 8192;

Finding exit_finding(int status) {
  return {.kind = FindingKind::Crash,
          .message = fmt::format("the host called exit({}) in a case", status),
          .label = "exit",
          .host_side = true};
}

Finding crash_finding(const CrashRecord& record, int status, std::string_view output,
                      std::vector<SourceFrame> stack) {
  const int signal = record.signal != 0 ? record.signal : WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  Finding finding = signal != 0 ? signal_finding("the host", signal) : exit_finding(WEXITSTATUS(status));
  finding.message += crash_output(output);
  finding.sites = {{.role = "host code", .stack = std::move(stack)}};
  return finding;
}

Finding timeout_finding(const CrashRecord& record, double seconds, std::vector<SourceFrame> stack) {
  // Where a loop is stopped is chance, so that place is not the one to blame.
  return {.kind = FindingKind::Hang,
          .message = record.launched_too_much
                         ? "host code kept launching kernels, far past the --instruction-budget"
                         : fmt::format("host code ran past the --timeout of {:g} s", seconds),
          .sites = {{.role = "host code"}, {.role = "stopped", .stack = std::move(stack)}},
          .label = "host code",
          .host_side = true};
}

ChildCommand worker_command(const std::string& program, const std::string& target,
                            const std::string& device) {
  std::vector<std::string> arguments = {program, std::string(kWorkerArgument), target, device,
                                        std::to_string(getpid())};
  if (fuzzed_program() != nullptr) return program_worker_command(arguments);
  if (const std::string* file = python_file_of(target)) return python_worker_command(*file, arguments);
  return {.file = "/proc/self/exe", .arguments = std::move(arguments), .variables = sanitizer_options()};
}

}  // namespace

Worker::Worker(const std::string& program, const std::string& target, const std::string& device,
               const ExecutionSettings& settings)
    : process_(worker_command(program, target, device)),
      channel_(process_.socket()),
      clock_(process_.child().id()) {
  shared().settings = settings_for_worker(settings, target);
  shared().is_interpreter = python_file_of(target) != nullptr;
  shared().is_fork_server = fuzzed_program() != nullptr;
}

Outcome Worker::run(const Script& script, const CaseRequest& request, const Supervision& supervision) {
  shared().request = request;
  channel_.send(MessageType::RunCase, encode_script(script));
  Outcome outcome = wait(supervision, script.choices);
  if (shared().settings.measure_coverage) outcome.features = features_in(shared().seen);
  return outcome;
}

Outcome Worker::fuzz(std::string_view seed, const Supervision& supervision) {
  channel_.send(MessageType::Fuzz, seed);
  return wait(supervision, decode_script(seed).choices);
}

Outcome Worker::wait(const Supervision& supervision, const Choices& sent) {
  usable_ = false;
  output_.clear();
  death_.reset();
  Outcome outcome;
  bool done = false;
  while (!done && poll_worker(supervision)) {
    done = take_messages(outcome, supervision);
    if (!done) supervise(supervision);
  }
  read_output(supervision.echo_output);
  if (done) outcome.report = shared().report;
  if (!done || death_) explain_death(outcome, supervision);
  if (death_) stop_ = Stop::None;
  if (outcome.report.cut_short && outcome.report.status == CaseStatus::Ran &&
      std::ranges::all_of(outcome.findings, supervision.accepts))
    outcome.report.status = CaseStatus::Skipped;
  usable_ = done && !outcome.report.retiring && stop_ == Stop::None;
  const Trace& trace = shared().trace;
  outcome.choices = decode_choices(trace.choices.view(), sent);
  outcome.input_data = decode_named_inputs(trace.input_data.view());
  outcome.fit_events = decode_fit_events(trace.fit_events.view());
  outcome.digest = trace.digest;
  for (const std::string_view line : split_lines(trace.notes.view())) outcome.notes.emplace_back(line);
  outcome.wrong_cells = decode_wrong_cells(trace.wrong_cells.view());
  for (const std::string_view line : split_lines(shared().downloads.view()))
    outcome.downloads.emplace_back(line);
  supervision.on_tick();
  return outcome;
}

/// Returns false once the worker has gone and all that it sent has been read.
bool Worker::poll_worker(const Supervision& supervision) {
  if (was_interrupted()) throw Interrupted{};
  std::array<pollfd, 2> sources = {{{process_.socket(), POLLIN}, {process_.output(), POLLIN}}};
  poll(sources.data(), sources.size(), kTickMilliseconds);
  if (sources[1].revents != 0) read_output(supervision.echo_output);
  if (sources[0].revents != 0) return channel_.fill();
  // A child of the worker may keep the socket open.
  return !process_.child().poll() || poll(sources.data(), 1, 0) > 0;
}

/// Returns true once the case is done.
bool Worker::take_messages(Outcome& outcome, const Supervision& supervision) {
  while (const std::optional<Message> message = channel_.take()) {
    if (message->type == MessageType::CaseDone) return true;
    if (message->type == MessageType::Refusal) throw Refusal(message->payload);
    if (message->type == MessageType::Death) death_ = finding_from_json(message->payload).sites.at(0).stack;
    if (message->type == MessageType::Lines) outcome.new_lines.merge(LineCoverage::decode(message->payload));
    if (message->type == MessageType::Mutant) outcome.new_mutants.push_back(decode_mutant(message->payload));
    if (message->type == MessageType::ReachedMutants) {
      outcome.reached_mutants.resize(message->payload.size() / sizeof(MutantId));
      message->payload.copy(reinterpret_cast<char*>(outcome.reached_mutants.data()),
                            outcome.reached_mutants.size() * sizeof(MutantId));
    }
    if (message->type == MessageType::Draws) outcome.draws.merge_encoded(message->payload);
    if (message->type == MessageType::Finding)
      outcome.findings.push_back(finding_from_json(message->payload));
    if (message->type == MessageType::Tolerated)
      outcome.tolerated.push_back(finding_from_json(message->payload));
    if (message->type == MessageType::Question)
      channel_.send(MessageType::Answer,
                    supervision.accepts(finding_from_json(message->payload)) ? "yes" : "");
  }
  return false;
}

void Worker::read_output(bool echo) {
  std::array<char, 65536> buffer;
  const ssize_t size = read(process_.output(), buffer.data(), buffer.size());
  if (size <= 0) return;
  if (echo) std::fwrite(buffer.data(), 1, static_cast<size_t>(size), stderr);
  output_.append(buffer.data(), static_cast<size_t>(size));
  output_.erase(0, output_.size() - std::min(output_.size(), kKeptOutput));
}

/// Host time is sampled, so that timing costs a passing case nothing.
void Worker::supervise(const Supervision& supervision) {
  const double elapsed = since_tick_.seconds();
  if (elapsed * 1000 < kTickMilliseconds) return;
  since_tick_.restart();
  const SharedState& state = shared();
  const uint64_t current = state.cases_begun;
  if (state.is_compiling && stop_ == Stop::None) {
    clock_.restart();
    return supervision.on_tick();
  }
  const pid_t child = state.case_process;
  const pid_t process = child != 0 ? child : process_.child().id();
  const auto signal = [&](int number) {
    child != 0 ? static_cast<void>(kill(child, number)) : process_.child().signal(number);
  };
  const bool is_long_case = current == timed_case_ && process == clock_.process();
  if (!is_long_case) {
    // A child may have ended by itself just as it was to be stopped.
    if (state.is_fork_server && current != timed_case_) stop_ = Stop::None;
    timed_case_ = current;
    clock_ = WorkClock(process);
    host_seconds_ = device_seconds_ = 0;
    clock_.restart();
  } else {
    (state.on_device && stop_ == Stop::None ? device_seconds_ : host_seconds_) += clock_.lap(elapsed);
  }
  const CaseLimits limits = limits_of_case(state, supervision.timeout_seconds);
  // Starting up is no case's fault, and may be slow on a busy machine.
  const double limit = current == 0 ? std::max(limits.host_seconds, 60.0) : limits.host_seconds;
  const uint64_t cap = limits.memory_cap;
  // Between cases the worker looks at its own memory.
  if (stop_ == Stop::None && current > 0 && is_long_case &&
      resident_bytes(process) > state.baseline_bytes + cap + cap / 4) {
    stop_ = Stop::Memory;
    signal(SIGKILL);
  } else if (stop_ == Stop::None && (host_seconds_ > limit || device_seconds_ > limits.device_seconds)) {
    host_seconds_ = limit;
    stop_ = Stop::Timeout;
    signal(kTimeoutSignal);
  } else if (stop_ == Stop::None && current > 0 &&
             host_seconds_ + device_seconds_ > supervision.slow_seconds) {
    stop_ = Stop::Slow;
    signal(SIGKILL);
  } else if (host_seconds_ > limit + kSecondsToRecordCrash) {
    signal(SIGKILL);
  }
  supervision.on_tick();
}

void Worker::explain_death(Outcome& outcome, const Supervision& supervision) {
  const SharedState& state = shared();
  const int status = death_ ? state.crash.status : process_.child().kill_and_wait();
  if (state.cases_begun == 0) throw Refusal("a worker died before its first case" + crash_output(output_));
  const CrashRecord& record = state.crash;
  if (record.out_of_stack) throw Refusal(std::string(device::kOutOfStack));
  outcome.was_slow = stop_ == Stop::Slow;
  outcome.report.cut_short = true;
  outcome.report.is_fresh = state.fresh_case;
  const bool timed_out = stop_ == Stop::Timeout || record.launched_too_much;
  outcome.was_killed = stop_ == Stop::None && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  const bool was_stopped =
      stop_ == Stop::Memory || outcome.was_slow || record.over_memory_cap || outcome.was_killed;
  if (!was_stopped && !record.is_explained &&
      state.settings.checks.has(timed_out ? FindingKind::Hang : FindingKind::Crash)) {
    std::vector<SourceFrame> stack = death_                 ? *death_
                                     : state.is_fork_server ? std::vector<SourceFrame>()
                                                            : stack_of(record);
    const double seconds = limits_of_case(state, supervision.timeout_seconds).host_seconds;
    outcome.findings.push_back(timed_out ? timeout_finding(record, seconds, std::move(stack))
                                         : crash_finding(record, status, output_, std::move(stack)));
  }
  if (was_stopped) outcome.report.status = CaseStatus::Skipped;
}

}  // namespace warpfuzz
