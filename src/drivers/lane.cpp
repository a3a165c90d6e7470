#include "drivers/lane.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "common/random.hpp"
#include "drivers/replay.hpp"
#include "drivers/triage.hpp"

namespace warpfuzz {

Lane::Lane(Session& session, const Property& target, std::string device, bool resume)
    : session_(session), target_(target), device_(std::move(device)), resume_(resume) {}

std::string Lane::corpus_folder() const {
  return std::filesystem::path(session_.settings().out_folder) / "corpus";
}

size_t Lane::corpus_size() {
  const std::lock_guard lock(mutex_);
  return corpus_.size();
}

/// A seed is only a place to start from, so a stale one serves too.
void Lane::load_seeds() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(loaded_, true)) return;
  corpus_.push_back(encode_script({}));
  for (const std::string& folder : {session_.settings().corpus_folder, resume_ ? corpus_folder() : ""}) {
    for (const LoadedCase& loaded : load_corpus(session_, folder, target_)) {
      if (loaded.saved.device == device_ || !session_.settings().device.empty()) {
        corpus_.push_back(encode_script({.choices = loaded.saved.choices}));
      }
    }
  }
}

void Lane::take_turn(const Turn& turn) {
  load_seeds();
  const Clock::time_point start = Clock::now();
  uint64_t restarts = 0;
  do fuzz_with_one_worker(turn, start, restarts++);
  while (seconds_since(start) < turn.seconds && !turn.must_stop());
}

/// Returns the seeds in the order that the worker got them: shuffled, since it may not get through all.
std::vector<std::string> Lane::start_fuzzing(Worker& worker, uint64_t seed, double seeding_seconds) {
  std::unique_lock lock(mutex_);
  std::vector<std::string> seeds = corpus_;
  worker.shared().seen = seen_;
  lock.unlock();
  Random random(seed);
  for (size_t i = seeds.size(); i > 1; --i) std::swap(seeds[i - 1], seeds[random.below(i)]);
  // To libFuzzer a seed of zero means the clock.
  worker.shared().fuzz = {static_cast<uint32_t>(1 + random.below(INT32_MAX)), seeding_seconds};
  for (const std::string& script : seeds) worker.add_seed(script);
  return seeds;
}

void Lane::fuzz_with_one_worker(const Turn& turn, Clock::time_point start, uint64_t restarts) {
  const SessionSettings& settings = session_.settings();
  Worker worker(settings.program, target_.name, device_, settings.execution);
  SharedState& shared = worker.shared();
  const uint64_t seed =
      session_.seed_for(fmt::format("{} {} {} {}", target_.name, device_, turn.number, restarts));
  // If workers keep dying, running every seed first would leave no time for anything else.
  const std::vector<std::string> seeds = start_fuzzing(worker, seed, restarts == 0 ? turn.seconds / 2 : 0);
  const auto on_tick = [&] {
    collect_quiet_cases(shared);
    if (seconds_since(start) >= turn.seconds || turn.must_stop()) shared.report_next_case = true;
    turn.on_tick();
  };
  do {
    Outcome outcome = worker.fuzz({settings.timeout_seconds, on_tick});
    if (shared.running_seed < seeds.size()) settle_seed(seeds[shared.running_seed], worker, outcome.report);
    handle(std::move(outcome), turn);
    on_tick();
  } while (worker.is_usable() && !shared.report_next_case);
  const std::lock_guard lock(mutex_);
  for (size_t edge = 0; edge < seen_.size(); ++edge) seen_[edge] |= shared.seen[edge];
}

/// A seed that kills its worker leaves the corpus. Others are in it already, but the empty script has no file
/// yet: the case that it made takes its place.
void Lane::settle_seed(const std::string& seed, const Worker& worker, CaseReport& report) {
  const bool killed = !worker.is_usable() && !report.retiring;
  report.new_coverage = report.new_coverage && seed == encode_script({});
  const std::lock_guard lock(mutex_);
  if (killed || report.new_coverage) std::erase(corpus_, seed);
}

void Lane::collect_quiet_cases(SharedState& shared) {
  Tally tally = {.launches = shared.quiet_launches.exchange(0)};
  for (size_t status = 0; status < shared.quiet_cases.size(); ++status) {
    tally.count(static_cast<CaseStatus>(status), shared.quiet_cases[status].exchange(0));
  }
  session_.add_tally(target_.name, tally);
}

/// Trying such a case again would spend ten budgets on a finding that is known.
bool Lane::is_known_overrun(const Finding& finding) {
  const std::lock_guard lock(mutex_);
  return finding.unproven && endless_kernels_.contains(finding.kernel);
}

void Lane::handle(Outcome outcome, const Turn& turn) {
  Runner runner(session_.settings(), target_, turn.on_tick);
  session_.observe(target_.name, outcome);
  std::erase_if(outcome.findings, [&](const Finding& finding) { return is_known_overrun(finding); });
  if (exhausted_budget(outcome)) outcome = runner.retry_with_larger_budget(outcome.choices, device_);
  for (const Finding& finding : outcome.findings) {
    const std::lock_guard lock(mutex_);
    if (finding.unproven) endless_kernels_.insert(finding.kernel);
  }
  session_.count(target_.name, outcome.report);
  if (!outcome.findings.empty()) Triage(session_, runner, outcome, device_).finish();
  if (!outcome.report.new_coverage) return;
  if (outcome.findings.empty())
    save_case(runner.case_of(outcome, device_), corpus_folder() + "/" + target_.name);
  const std::lock_guard lock(mutex_);
  corpus_.push_back(encode_script({.choices = std::move(outcome.choices)}));
}

}  // namespace warpfuzz
