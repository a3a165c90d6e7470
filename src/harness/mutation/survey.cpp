#include "harness/mutation/survey.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "harness/replay/case_sources.hpp"
#include "harness/replay/corpus_replay.hpp"
#include "harness/session/targets.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace warpfuzz {
namespace {

class Surveyor {
 public:
  Surveyor(Session& session, Runner& runner) : session_(session), runner_(runner) {}

  void add_corpus() {
    const std::string& corpus = session_.settings().corpus_folder;
    if (corpus.empty()) return;
    for (const std::string& path : case_files_in(std::filesystem::path(corpus) / runner_.target().name)) {
      LoadedCase loaded;
      try {
        loaded = load_runnable(path);
      } catch (const Refusal& error) {
        name_damaged_case(session_, path, error.what());
        continue;
      }
      const std::string& device = session_.device_for(loaded.saved);
      if (!devices_of(runner_.target(), device).empty()) add({loaded.seed, loaded.saved.choices}, device);
    }
  }

  void add(const Script& script, const std::string& device) {
    SurveyedCase surveyed = run(script, device, true);
    // What a worker's first case reaches and its second does not, the set-up has reached.
    if (runner_.was_fresh() && set_up_devices_.insert(device).second) {
      SurveyedCase set_up = std::exchange(surveyed, run(script, device, false));
      std::erase_if(set_up.reached, [&](MutantId mutant) { return surveyed.reaches(mutant); });
      set_up.needs_fresh_worker = true;
      keep(std::move(set_up));
    }
    keep(std::move(surveyed));
  }

  Survey finish() && {
    std::ranges::stable_sort(survey_.cases, {}, [](const SurveyedCase& each) {
      return std::pair(each.needs_fresh_worker, each.warp_instructions);
    });
    return std::move(survey_);
  }

 private:
  SurveyedCase run(const Script& script, const std::string& device, bool counts) {
    const Stopwatch stopwatch;
    Outcome outcome = runner_.run(script, device, {.request = {.surveys_mutants = true}});
    if (counts) session_.count(runner_.target().name, outcome.report);
    session_.observe(runner_.target().name, outcome);
    if (const Finding* failure = failure_of(session_, runner_, outcome))
      throw Refusal(
          fmt::format("it fails with no mutant, with {}; 'check' shows the case, which must be fixed first",
                      name_of(failure->kind)));
    std::ranges::move(outcome.new_mutants, std::back_inserter(survey_.mutants));
    const std::set<MutantId> reached(outcome.reached_mutants.begin(), outcome.reached_mutants.end());
    if (outcome.report.status != CaseStatus::Ran) return {};
    return {std::move(outcome.choices),
            device,
            outcome.report.warp_instructions,
            stopwatch.seconds(),
            {reached.begin(), reached.end()}};
  }

  void keep(SurveyedCase surveyed) {
    if (!surveyed.reached.empty()) survey_.cases.push_back(std::move(surveyed));
  }

  Session& session_;
  Runner& runner_;
  Survey survey_;
  std::set<std::string> set_up_devices_;
};

}  // namespace

Survey survey_target(Session& session, Runner& runner, uint64_t fresh_cases) {
  Surveyor surveyor(session, runner);
  surveyor.add_corpus();
  const std::vector<std::string> devices = devices_of(runner.target(), session.settings().device);
  const uint64_t seed = session.seed_for(runner.target().name);
  for (Choices& choices : example_cases()) surveyor.add({seed | 1, std::move(choices)}, devices.front());
  // The simplest case comes first.
  for (uint64_t number = 0; number < fresh_cases; ++number)
    surveyor.add({.seed = number == 0 ? 0 : scramble(seed + number) | 1},
                 devices[number * devices.size() / fresh_cases]);
  return std::move(surveyor).finish();
}

const Finding* failure_of(Session& session, const Runner& runner, const Outcome& outcome) {
  const auto found = std::ranges::find_if(outcome.findings, [&](const Finding& finding) {
    return !session.accepts(finding, runner.target().name);
  });
  return found == outcome.findings.end() ? nullptr : &*found;
}

}  // namespace warpfuzz
