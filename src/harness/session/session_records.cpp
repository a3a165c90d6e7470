// This is the part of `Session` that feeds the records under --out.

#include "harness/session/session.hpp"

namespace warpfuzz {

void Session::flag_killed_worker(const std::string& target, const Outcome& outcome) {
  if (!outcome.was_killed) return;
  add_error(target,
            "a worker was killed, most likely because the machine ran out of memory, so its case went "
            "unchecked; lower --jobs or --memory-cap");
}

void Session::observe(const std::string& target, const Outcome& outcome) {
  flag_killed_worker(target, outcome);
  if (!outcome.new_lines.empty()) add_lines(target, outcome.new_lines);
  for (const Finding& finding : outcome.tolerated) {
    const std::lock_guard lock(mutex_);
    log_.add_tolerated(finding);
  }
  if (outcome.draws.cases() > 0)
    records_.update(target, [&](TargetRecord& record) { record.draws.merge(outcome.draws); });
}

void Session::note_replay(const std::string& path, const CaseFile& saved, const std::string& device,
                          const Outcome& outcome, uint32_t runs) {
  if (outcome.report.status != CaseStatus::Ran) return;
  records_.add_retrial({.target = saved.target,
                        .case_path = path,
                        .saved_signature = saved.signature,
                        .device = device,
                        .device_is_its_own = device == saved.device,
                        .gpu = settings_.execution.gpu ? settings_.execution.gpu->card_name.data() : "",
                        .checks = settings_.execution.checks,
                        .findings = outcome.findings,
                        .kernels = outcome.new_lines.kernels(),
                        .runs = runs});
}

void Session::record_progress(const TargetResult& result) {
  records_.update(result.target, [&](TargetRecord& record) {
    for (const auto& [name, count] : result.tally.counts()) record.counts[name] = count;
    record.seconds = result.tally.seconds;
    record.error = result.error;
    for (const ReportedFinding& reported : log_.findings()) {
      if (reported.target == result.target) record.occurrences[reported.signature] = reported.occurrences;
    }
  });
}

void Session::finish_records(bool interrupted) {
  for (const TargetResult& result : results_) record_progress(result);
  const std::string failure = records_.finish(interrupted, log_, unlaunched_, problems_);
  if (!failure.empty()) add_problem(failure);
}

}  // namespace warpfuzz
