#include "harness/run/run.hpp"

#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "harness/run/crash.hpp"
#include "harness/run/program.hpp"
#include "harness/session/console.hpp"
#include "reports/output/json.hpp"
#include "reports/output/text.hpp"
#include "support/strings.hpp"

namespace warpfuzz::run {
namespace {

/// A process that the program has left behind gets this long to end, or to load CUDA.
constexpr double kSecondsForLeftovers = 5;
constexpr double kSecondsBeforeProgress = 2;

/// Gives text such as "my_test in kernel sum (12 of 4,096 blocks done)".
std::string whereabouts_of(const Member& member) {
  if (!member.is_in_kernel) return member.name.data();
  const uint64_t blocks = member.blocks;
  return fmt::format("{} in kernel {}{}", member.name.data(), member.kernel.data(),
                     blocks == 0 ? ""
                                 : fmt::format(" ({} of {} done)", with_commas(member.finished_blocks),
                                               counted(blocks, "block")));
}

class Supervisor {
 public:
  Supervisor(const Job& job, FindingLog& log, RecordWriter& records)
      : job_(job),
        log_(log),
        records_(records),
        exchange_(job.settings),
        program_(job.command, exchange_.folder()) {}

  Outcome supervise() {
    while (!program_.status()) step();
    wait_for_leftovers();
    take_events();
    const int status = *program_.status();
    outcome_.program_status = shell_status(status);
    if (WIFSIGNALED(status)) report_unseen_crash(WTERMSIG(status));
    count_work();
    if (outcome_.interrupted) add_refusal("interrupted");
    if (!outcome_.interrupted && !timed_out_) name_killed_members();
    blame_unset_downloads();
    name_unchecked_work();
    return outcome_;
  }

 private:
  void step() {
    program_.wait_briefly();
    take_events();
    if (age_.seconds() > job_.seconds && !timed_out_) time_out();
    if (shows_progress_ && age_.seconds() > next_progress_) show_progress();
  }

  void wait_for_leftovers() {
    Stopwatch idle;
    bool has_said_so = false;
    while (!program_.was_interrupted() && !timed_out_) {
      if (exchange_.has_members()) {
        if (!std::exchange(has_said_so, true))
          console_.warn("waiting for CUDA processes that the program has left running");
        idle.restart();
      } else if (program_.leftovers() == Program::Leftovers::None) {
        return;
      } else if (idle.seconds() > kSecondsForLeftovers) {
        return give_up_on_leftovers();
      }
      step();
    }
  }

  /// A daemon, such as a compiler's cache, is meant to stay.
  void give_up_on_leftovers() {
    outcome_.left_daemons = program_.leftovers() == Program::Leftovers::Daemons;
    if (!outcome_.left_daemons)
      add_refusal(
          "the program has left a job running, which may yet use CUDA; make it wait for its children");
  }

  std::string running_kernels() const {
    std::vector<std::string> places;
    for (const Member& member : exchange_.state().members) {
      if (member.is_taken && member.is_in_kernel) places.push_back(whereabouts_of(member));
    }
    return places.empty() ? "" : "; " + join(places, "; ");
  }

  void time_out() {
    timed_out_ = true;
    add_refusal(fmt::format("the program had not ended after the --time of {}{}", duration_text(job_.seconds),
                            running_kernels()));
    program_.kill_all();
  }

  /// The terminal is the program's too, so no line is ever rewritten.
  void show_progress() {
    console_.warn(fmt::format("{}: {}{}", duration_text(age_.seconds()),
                              counted(exchange_.state().launches, "launch", "es"), running_kernels()));
    next_progress_ = age_.seconds() + std::clamp(age_.seconds() / 4, kSecondsBeforeProgress, 60.0);
  }

  void take_events() {
    std::vector<Finding> findings;
    std::vector<Finding> of_tests;
    for (Event& event : exchange_.take_events()) {
      switch (event.kind) {
        case EventKind::Finding: findings.push_back(std::move(event.finding)); break;
        case EventKind::TestFinding: of_tests.push_back(std::move(event.finding)); break;
        case EventKind::PropertyFinding: adopt(reported_finding_from_json(event.finding.message)); break;
        case EventKind::Refusal: add_refusal(event.finding.message); break;
        case EventKind::Question: answer(event); break;
        case EventKind::Tolerated: take_tolerated(std::move(event.finding)); break;
        case EventKind::Code: outcome_.code.insert({event.finding.label, event.finding.message}); break;
        case EventKind::DeathTest: ++outcome_.death_tests; break;
      }
    }
    report(findings);
    report(of_tests, false);
  }

  void adopt(ReportedFinding reported) {
    if (ReportedFinding* entry = log_.add(reported.finding, reported.target)) *entry = std::move(reported);
  }

  void take_tolerated(Finding finding) {
    log_.add_tolerated(finding);
    if (finding.label == kUnsetDownloadTolerance) unset_downloads_.push_back(std::move(finding));
  }

  /// Unset bytes in a program's results are the likeliest cause of a failure that nothing else explains.
  void blame_unset_downloads() {
    if (outcome_.program_status == 0 || !outcome_.findings.empty() || !outcome_.refusals.empty() ||
        outcome_.interrupted || exchange_.state().judges_tests)
      return;
    for (Finding& finding : unset_downloads_) {
      finding.message += fmt::format(", and the program then ended with status {}", outcome_.program_status);
      finding.label = finding.sites.front().role;
    }
    report(unset_downloads_);
  }

  void answer(const Event& question) {
    auto& members = exchange_.state().members;
    members[question.member % members.size()].answer =
        log_.accepts(question.finding) ? Member::Answer::Yes : Member::Answer::No;
  }

  void add_refusal(const std::string& message) {
    if (std::ranges::find(outcome_.refusals, message) == outcome_.refusals.end())
      outcome_.refusals.push_back(message);
  }

  /// They are logged together before any is printed, since some may be races of one missing barrier.
  void report(const std::vector<Finding>& findings, bool prints = true) {
    for (const Finding& finding : findings) log_.accepts(finding);
    std::vector<ReportedFinding*> entries;
    for (const Finding& finding : findings) {
      outcome_.findings.push_back(finding);
      if (job_.settings.checks.has(finding.kind)) entries.push_back(log_.add(finding));
    }
    for (ReportedFinding* entry : entries) {
      if (entry != nullptr) publish(*entry, prints);
    }
  }

  void publish(ReportedFinding& entry, bool prints) {
    entry.device = job_.settings.device.data();
    if (job_.settings.gpu) entry.gpu = job_.settings.gpu->card_name.data();
    entry.replay_command = job_.replay_command;
    records_.add_finding(entry);
    if (!prints) return;
    std::fputs(
        fmt::format("\n{}\n", finding_to_text(entry, log_.sources(), wants_colour(STDERR_FILENO))).c_str(),
        stderr);
  }

  bool has_seen_crash() const {
    return std::ranges::count(outcome_.findings, FindingKind::Crash, &Finding::kind) > 0;
  }

  /// The program may have died before it loaded CUDA, or without the stack to say so.
  void report_unseen_crash(int signal) {
    if (std::ranges::count(kCrashSignals, signal) > 0 && !has_seen_crash() &&
        !exchange_.state().device_failed && outcome_.refusals.empty())
      report({crash_finding(job_.command.front(), signal)});
  }

  void count_work() {
    const SharedState& state = exchange_.state();
    outcome_.launches = state.launches;
    outcome_.unchecked_launches = state.unchecked_launches;
    outcome_.repeated_launches = state.repeated_launches;
    outcome_.sampling = state.sampling.get();
    outcome_.library_calls = state.library_calls;
    outcome_.operator_calls = state.operator_calls;
    outcome_.lines = exchange_.lines();
    outcome_.cuda_processes = state.cuda_processes;
    outcome_.interrupted = program_.was_interrupted();
  }

  /// The program's own status already tells of a signal that ended it between kernels.
  void name_killed_members() {
    const bool was_signalled = WIFSIGNALED(program_.status().value_or(0));
    for (const Member& member : exchange_.state().members) {
      if (!member.is_taken || (was_signalled && member.process == program_.id() && !member.is_in_kernel))
        continue;
      add_refusal(fmt::format("{} was killed or replaced, so the rest of its work went unchecked",
                              whereabouts_of(member)));
    }
  }

  void name_unchecked_work() {
    const SharedState& state = exchange_.state();
    if (!exchange_.is_intact())
      add_refusal(fmt::format("findings may be lost, since {} was removed or could not be written to",
                              exchange_.folder()));
    if (!outcome_.refusals.empty()) return;
    if (outcome_.cuda_processes == 0) {
      return add_refusal(fmt::format(
          "the program ended with status {} and made no call of the CUDA runtime, so nothing was checked",
          outcome_.program_status));
    }
    if (!log_.findings().empty()) return;
    if (state.cut_short || has_seen_crash())
      add_refusal(
          "a fault that is known, suppressed or not looked for ended a kernel or a process, so the rest of "
          "that went unchecked");
    if (outcome_.program_status != 0 && outcome_.sampling.launches != 0 && state.device_failed)
      add_refusal(
          "the program failed after it had used results of blocks that --sample-blocks left out, so that "
          "says "
          "nothing of its kernels");
    if (outcome_.program_status != 0) return;
    if (outcome_.launches == 0 && state.has_kernels)
      return add_refusal("the program launched none of its kernels, so only its library calls were checked");
    if (outcome_.launches == 0 && outcome_.library_calls == 0)
      return add_refusal("the program launched no kernel, so nothing was checked");
    const std::vector<std::string_view> globs = split_lines(job_.settings.kernel_globs.data());
    for (size_t i = 0; i < globs.size(); ++i) {
      if ((state.matched_globs >> i & 1) == 0)
        add_refusal(fmt::format("no kernel that was launched matches --kernel '{}'", globs[i]));
    }
  }

  const Job& job_;
  FindingLog& log_;
  RecordWriter& records_;
  Console console_;
  Stopwatch age_;
  Exchange exchange_;
  Program program_;
  Outcome outcome_;
  std::vector<Finding> unset_downloads_;
  bool timed_out_ = false;
  bool shows_progress_ = isatty(STDERR_FILENO) != 0;
  double next_progress_ = kSecondsBeforeProgress;
};

}  // namespace

Outcome check_program(const Job& job, FindingLog& log, RecordWriter& records) {
  return Supervisor(job, log, records).supervise();
}

}  // namespace warpfuzz::run
