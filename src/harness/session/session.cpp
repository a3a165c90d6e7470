#include "harness/session/session.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "harness/session/interrupt.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "reports/output/text.hpp"
#include "support/random.hpp"
#include "support/strings.hpp"

namespace warpfuzz {

Session::Session(SessionSettings settings, Suppressions suppressions, Baseline baseline)
    : settings_(std::move(settings)),
      records_({settings_.command.empty() ? "" : settings_.out_folder, settings_.command, settings_.program,
                settings_.replay_options, settings_.seed, settings_.versions},
               [this](const std::string& text) { console_.warn(text); }),
      log_(std::move(suppressions), std::move(baseline)) {
  settings_.accepts = [this](const Finding& finding, const std::string& target) {
    return accepts(finding, target);
  };
}

uint64_t Session::seed_for(std::string_view purpose) const {
  uint64_t seed = scramble(settings_.seed);
  for (const char c : purpose) seed = scramble(seed + static_cast<uint8_t>(c));
  return seed;
}

bool Session::accepts(const Finding& finding, const std::string& target) {
  const std::lock_guard lock(mutex_);
  return log_.accepts(finding, target);
}

ReportedFinding* Session::claim(const Finding& finding, const std::string& target) {
  const std::lock_guard lock(mutex_);
  return log_.add(finding, target);
}

void Session::publish(ReportedFinding& entry, ReportedFinding details) {
  if (!details.case_path.empty())
    details.replay_command = replay_command(settings_.program, details.case_path, settings_.replay_options);
  if (std::error_code absent;
      fuzzed_program() != nullptr && std::filesystem::exists(input_file_beside(details.case_path), absent))
    details.input.push_back("FILE is saved as " + input_file_beside(details.case_path));
  std::unique_lock lock(mutex_);
  details.target = entry.target;
  details.occurrences = entry.occurrences;
  details.same_cause = entry.same_cause;
  entry = std::move(details);
  ++published_;
  records_.add_finding(entry);
  const std::string text = finding_to_text(entry, log_.sources(), wants_colour(STDOUT_FILENO));
  lock.unlock();
  console_.print("\n" + text);
}

size_t Session::finding_count() {
  const std::lock_guard lock(mutex_);
  return log_.findings().size();
}

bool Session::has_findings(const std::string& target) {
  const std::lock_guard lock(mutex_);
  return findings_of(target) > 0;
}

bool Session::has_met(const std::string& target, const std::string& signature) {
  const std::lock_guard lock(mutex_);
  return log_.has_met({target, signature});
}

bool Session::is_shrinking() {
  const std::lock_guard lock(mutex_);
  return published_ < log_.findings().size();
}

size_t Session::findings_of(const std::string& target) const {
  return static_cast<size_t>(std::ranges::count(log_.findings(), target, &ReportedFinding::target));
}

TargetResult& Session::result_of(const std::string& target) {
  const auto found = std::ranges::find(results_, target, &TargetResult::target);
  return found != results_.end() ? *found : results_.emplace_back(TargetResult{target});
}

void Session::count(const std::string& target, const CaseReport& report) {
  Tally tally = {.launches = report.launches,
                 .sampling = report.sampling,
                 .recycled_workers = report.retiring ? 1U : 0U,
                 .kernel_seconds = report.kernel_seconds,
                 .copy_seconds = report.copy_seconds};
  tally.count(report.status, report.is_fresh);
  add_tally(target, tally);
}

void Session::add_tally(const std::string& target, const Tally& tally) {
  const std::lock_guard lock(mutex_);
  TargetResult& result = result_of(target);
  result.tally += tally;
  record_progress(result);
}

void Session::add_to_list(const std::string& name, std::string item) {
  const std::lock_guard lock(mutex_);
  lists_[name].push_back(std::move(item));
}

Tally Session::total() {
  const std::lock_guard lock(mutex_);
  Tally sum;
  for (const TargetResult& result : results_) sum += result.tally;
  return sum;
}

Tally Session::tally_of(const std::string& target) {
  const std::lock_guard lock(mutex_);
  return result_of(target).tally;
}

double Session::shrink_seconds() const {
  return std::min(settings_.shrink_seconds, std::max((time_limit_ - seconds()) / 2, 1.0));
}

void Session::add_lines(const std::string& target, const LineCoverage& lines) {
  const std::lock_guard lock(mutex_);
  result_of(target).lines.merge(lines);
  records_.update(target, [&](TargetRecord& record) { record.lines.merge(lines); });
}

LineCoverage Session::lines() {
  const std::lock_guard lock(mutex_);
  LineCoverage all = unlaunched_;
  for (const TargetResult& result : results_) all.merge(result.lines);
  return all;
}

void Session::add_error(const std::string& target, const std::string& message) {
  std::unique_lock lock(mutex_);
  std::string& error = result_of(target).error;
  if (!error.empty()) return;
  error = message;
  lock.unlock();
  console_.warn(fmt::format("{}: {}", target, message));
}

void Session::add_problem(const std::string& message) {
  console_.warn(message);
  const std::lock_guard lock(mutex_);
  problems_.push_back(message);
}

bool Session::attempt(const std::string& target, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const std::exception& error) {
    add_error(target, error.what());
    return false;
  }
}

void Session::require_tested(const std::string& target) {
  std::unique_lock lock(mutex_);
  const Tally tally = result_of(target).tally;
  if (tally.cases == 0 || tally.completed() > 0 || findings_of(target) > 0) return;
  lock.unlock();
  add_error(target, fmt::format("no case ran to its end: {}{}", tally.text(), rejection_advice()));
}

void Session::print_result(const std::string& target, std::string_view detail) {
  std::unique_lock lock(mutex_);
  const TargetResult result = result_of(target);
  const char* verdict = findings_of(target) > 0   ? "FAILED"
                        : !result.error.empty()   ? "ERROR"
                        : result.tally.cases == 0 ? "not run"
                                                  : "ok";
  lock.unlock();
  console_.print(fmt::format("{:<7} {:<34} {}{}, {}", verdict, target, result.tally.text(), detail,
                             duration_text(result.tally.seconds)));
}

void Session::test_target(const std::string& target, const std::function<void()>& work) {
  if (was_interrupted()) return;
  const Stopwatch stopwatch;
  try {
    if (attempt(target, work)) require_tested(target);
  } catch (const Interrupted&) {
    add_error(target, "interrupted");
  }
  add_tally(target, {.seconds = stopwatch.seconds()});
  print_result(target);
}

}  // namespace warpfuzz
