#include "harness/check/check.hpp"

#include <fmt/core.h>
#include <rapidcheck/Check.h>
#include <rapidcheck/detail/TestListenerAdapter.h>
#include <rapidcheck/detail/TestParams.h>
#include <rapidcheck/gen/Transform.h>
#include <rapidcheck/shrinkable/Create.h>

#include <climits>
#include <memory>
#include <utility>

#include "cases/unchecked.hpp"
#include "harness/replay/corpus_replay.hpp"
#include "harness/session/interrupt.hpp"
#include "harness/session/search_verdict.hpp"
#include "harness/triage/triage.hpp"
#include "harness/workers/fuzzed_program.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using TrialResult = rc::detail::CaseResult::Type;

/// RapidCheck may ask for a value more than once, and a case must run only once.
struct Trial {
  Script script;
  std::optional<TrialResult> result;
};
using TrialPointer = std::shared_ptr<Trial>;

/// `RapidCheckRun` is one RapidCheck run. It happens in the supervisor and sends each case to a worker, so it
/// outlives crashes and hangs. RapidCheck's shrinking accepts any failure, so a candidate counts as failing
/// only if triage accepts it.
class RapidCheckRun {
 public:
  RapidCheckRun(Session& session, Runner& runner, std::string device, uint64_t cases)
      : session_(session), runner_(runner), device_(std::move(device)), cases_(cases) {}

  /// Says whether there was no new finding.
  bool passes() {
    const rc::Gen<TrialPointer> trials = [this](rc::Random random, int /*size*/) {
      // The simplest case comes first.
      return shrinkable_of({.seed = std::exchange(is_first_, false) ? 0 : random.next() | 1});
    };
    const rc::detail::Property property =
        rc::gen::map(trials, [this](const TrialPointer& trial) { return describe(*trial); });
    rc::detail::TestParams parameters;
    parameters.seed = session_.seed_for(runner_.target().name + " " + device_);
    parameters.maxSuccess = static_cast<int>(cases_);
    // `judge` gives up by the rule that all searches share.
    parameters.maxDiscardRatio = INT_MAX / parameters.maxSuccess;
    rc::detail::TestListenerAdapter listener;
    rc::detail::checkProperty(property, {}, parameters, listener, {});
    if (failure_) std::rethrow_exception(failure_);
    if (triage_) triage_->finish();
    return !triage_;
  }

 private:
  /// `Edits` holds the children of a failing trial: the shrinker's edits of the best case so far.
  struct Edits {
    RapidCheckRun* run;

    rc::Maybe<rc::Shrinkable<TrialPointer>> operator()() const {
      std::optional<Script> candidate = run->triage_ ? run->triage_->next_candidate() : std::nullopt;
      if (!candidate) return rc::Nothing;
      return run->shrinkable_of(std::move(*candidate));
    }
  };

  rc::Shrinkable<TrialPointer> shrinkable_of(Script script) {
    return rc::shrinkable::lambda(
        [trial = std::make_shared<Trial>(Trial{std::move(script)})] { return trial; },
        [this] { return rc::Seq<rc::Shrinkable<TrialPointer>>(Edits{this}); });
  }

  rc::detail::CaseDescription describe(Trial& trial) {
    try {
      if (!trial.result) trial.result = judge(trial.script);
    } catch (...) {
      failure_ = std::current_exception();
      trial.result = TrialResult::Failure;
    }
    return {.result = {*trial.result}, .example = [] { return rc::detail::Example(); }};
  }

  TrialResult judge(const Script& script) {
    if (triage_) return triage_->try_candidate(script) ? TrialResult::Failure : TrialResult::Success;
    const Outcome outcome = runner_.run(script, device_);
    session_.count(runner_.target().name, outcome.report);
    session_.observe(runner_.target().name, outcome);
    if (!outcome.findings.empty() && triage_.emplace(session_, runner_, outcome, device_).has_new_findings())
      return TrialResult::Failure;
    triage_.reset();
    if (outcome.report.status == CaseStatus::Ran) return TrialResult::Success;
    if (const std::string reason = why_give_up(++unchecked_, cases_); !reason.empty())
      throw Refusal(reason + std::string(rejection_advice()));
    return TrialResult::Discard;
  }

  Session& session_;
  Runner& runner_;
  std::string device_;
  uint64_t cases_;
  uint64_t unchecked_ = 0;
  bool is_first_ = true;
  std::optional<Triage> triage_;
  std::exception_ptr failure_;
};

void run_examples(Session& session, Runner& runner, const std::string& device) {
  for (Choices& choices : example_cases()) {
    const Outcome outcome = runner.run({session.seed_for("examples") | 1, std::move(choices)}, device);
    session.count(runner.target().name, outcome.report);
    session.observe(runner.target().name, outcome);
    if (!outcome.findings.empty()) Triage(session, runner, outcome, device).finish();
  }
}

void check_target(Session& session, const Property& target, uint64_t cases) {
  const uint64_t cases_before = session.total().cases;
  Runner runner(session.settings(), target, [&] {
    session.console().show_progress([&] {
      return fmt::format("checking {}: {}{}", target.name,
                         counted(session.total().cases - cases_before, "case"),
                         session.is_shrinking() ? ", shrinking a failure" : "");
    });
  });
  replay_corpus(session, runner);
  std::vector<std::string> devices = devices_of(target, session.settings().device);
  // On a GPU the models are all the same card.
  if (session.settings().execution.gpu) devices.resize(1);
  run_examples(session, runner, devices.front());
  for (size_t i = 0; i < devices.size(); ++i) {
    const uint64_t share = (cases + devices.size() - 1 - i) / devices.size();
    if (share > 0 && !RapidCheckRun(session, runner, devices[i], share).passes()) break;
  }
  session.add_lines(target.name, runner.lines());
  judge_search(session, target.name);
}

}  // namespace

void check_targets(Session& session, const Targets& targets, uint64_t cases) {
  name_orphaned_cases(session, session.settings().corpus_folder, covers_program(targets));
  for (const Property* target : targets)
    session.test_target(target->name, [&] { check_target(session, *target, cases); });
  if (session.total().cases == 0 && !was_interrupted())
    session.add_problem("no case was run, so nothing was checked");
  name_unlaunched_kernels(session, targets);
}

}  // namespace warpfuzz
