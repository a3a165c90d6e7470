#include "drivers/run/run.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "drivers/run/crash.hpp"
#include "drivers/run/program.hpp"
#include "reports/output/text.hpp"

namespace warpfuzz::run {
namespace {

class Supervisor {
 public:
  Supervisor(const Settings& settings, const std::string& replay_command, FindingLog& log,
             RecordWriter& records)
      : settings_(settings),
        replay_command_(replay_command),
        log_(log),
        records_(records),
        exchange_(settings) {}

  Outcome supervise(const std::vector<std::string>& command) {
    Program program(command, exchange_.folder());
    while (!program.status()) step(program);
    if (!program.was_interrupted() && exchange_.has_members()) {
      std::fputs("warpfuzz: waiting for CUDA processes that the program has left running\n", stderr);
      while (!program.was_interrupted() && exchange_.has_members()) step(program);
    }
    take_events();
    const int status = *program.status();
    outcome_.program_status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (outcome_.program_status != 0)
      report_crashes(command.front(), WIFSIGNALED(status) ? WTERMSIG(status) : 0);
    count_work(program.was_interrupted());
    return outcome_;
  }

 private:
  void step(Program& program) {
    program.wait_briefly();
    take_events();
  }

  void take_events() {
    for (Event& event : exchange_.take_events()) {
      if (event.kind == EventKind::Refusal) {
        add_refusal(event.finding.message);
      } else if (event.finding.kind == FindingKind::Crash) {
        crashes_.push_back(std::move(event.finding));
      } else {
        report(event.finding);
      }
    }
  }

  void add_refusal(const std::string& message) {
    if (std::ranges::find(outcome_.refusals, message) == outcome_.refusals.end())
      outcome_.refusals.push_back(message);
  }

  void report(const Finding& finding) {
    ReportedFinding* entry = settings_.checks.has(finding.kind) ? log_.add(finding) : nullptr;
    if (entry == nullptr) return;
    entry->device = settings_.device.data();
    if (settings_.gpu) entry->gpu = settings_.gpu->card_name.data();
    entry->replay_command = replay_command_;
    records_.add_finding(*entry);
    fmt::print(stderr, "\n{}\n", finding_to_text(*entry, log_.sources(), wants_colour(STDERR_FILENO)));
  }

  /// Only for a program that failed: one that passed expected its children to crash.
  void report_crashes(const std::string& program, int signal) {
    const bool crashed = std::ranges::find(kCrashSignals, signal) != kCrashSignals.end();
    if (crashed && crashes_.empty() && !exchange_.state().device_failed)
      crashes_.push_back(crash_finding(program, signal));
    for (const Finding& crash : crashes_) report(crash);
  }

  void count_work(bool interrupted) {
    const SharedState& state = exchange_.state();
    outcome_.launches = state.launches;
    outcome_.lines = exchange_.lines();
    outcome_.cuda_processes = state.cuda_processes;
    outcome_.interrupted = interrupted;
    if (interrupted) add_refusal("interrupted");
    if (state.lost_event) add_refusal("a finding could not be written to " + exchange_.folder());
    if (outcome_.cuda_processes == 0 && outcome_.refusals.empty()) {
      add_refusal(fmt::format(
          "the program ended with status {} and made no call of the CUDA runtime, so nothing was checked",
          outcome_.program_status));
    }
  }

  const Settings& settings_;
  const std::string& replay_command_;
  FindingLog& log_;
  RecordWriter& records_;
  Exchange exchange_;
  std::vector<Finding> crashes_;
  Outcome outcome_;
};

}  // namespace

Outcome check_program(const std::vector<std::string>& command, const Settings& settings,
                      const std::string& replay_command, FindingLog& log, RecordWriter& records) {
  return Supervisor(settings, replay_command, log, records).supervise(command);
}

}  // namespace warpfuzz::run
