#include "harness/minimize/minimize.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "harness/session/interrupt.hpp"
#include "harness/session/jobs.hpp"
#include "harness/triage/reduction.hpp"
#include "reports/causes.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

// Shares of the time that is left.
constexpr double kShareToStartCases = 0.5;
constexpr double kShareToEndCases = 0.8;
constexpr double kShareToShrink = 0.8;

/// A group, with what has come of it.
struct Bug {
  const Property* target;
  Group group;  ///< Its numbers are those of the case set's entries.
  bool was_tried = false;
  /// The bug is no mere effect of another. That is in doubt only for a suspect.
  bool is_separate = false;
  bool is_minimal = false;
  std::optional<ReportedFinding> small;
  Choices small_choices;
};

/// What a race leads to depends on who wins it. So what comes after nothing but races, under every schedule,
/// is not their doing.
bool owes_nothing_to_races(const Finding& finding, const Outcome& outcome, const ReportedFinding& details) {
  const auto is_harmless = [](const Finding& earlier) {
    return is_race(earlier.kind) || earlier.kind == FindingKind::ManagedAccess;
  };
  return details.on_schedule && !details.on_schedule->matters &&
         std::all_of(outcome.findings.data(), &finding, is_harmless);
}

class Minimizer {
 public:
  Minimizer(Session& session, const std::vector<std::string>& paths, const MinimizeSettings& settings)
      : session_(session),
        settings_(settings),
        cases_(session, paths, settings.cases, [this] { require_time(0); }) {}

  /// If the case set takes long to run, what is known by half time is shrunk before the rest gets a turn.
  UngroupedCases run() {
    size_t surveyed = 0;
    do {
      surveyed = cases_.surveyed();
      survey();
      regroup();
      reduce_new_bugs();
    } while (cases_.surveyed() > surveyed && seconds_left() > 0 && !was_interrupted());
    publish_all();
    return ungrouped_cases();
  }

 private:
  double seconds_left() const { return settings_.seconds - session_.seconds(); }

  const Exemplar& exemplar_of(const Bug& bug) const {
    return cases_.exemplar(*bug.target, bug.group.identity);
  }

  UngroupedCases ungrouped_cases() const {
    UngroupedCases left = {.unfinished = unfinished_};
    for (const CaseEntry& entry : cases_.entries()) {
      switch (entry.verdict) {
        case Verdict::NotRun: left.not_run.push_back(entry.path); break;
        case Verdict::Damaged: left.damaged.push_back(entry.path); break;
        case Verdict::Stale: left.stale.push_back(entry.path); break;
        case Verdict::Skipped:
        case Verdict::Rejected: left.skipped.push_back(entry.path); break;
        case Verdict::Passes:
          (entry.was_saved_for_a_bug ? left.fixed : left.passing).push_back(entry.path);
          break;
        case Verdict::Fails: break;
      }
    }
    return left;
  }

  void require_time(double reserve) const {
    if (seconds_left() <= reserve) throw OutOfTime{};
  }

  void survey() {
    const double left = seconds_left();
    const auto on_tick = [&] {
      require_time(left * (1 - kShareToEndCases));
      session_.console().show_progress([this] {
        return fmt::format("{} of {} run", with_commas(cases_.surveyed()),
                           counted(cases_.entries().size(), "case"));
      });
    };
    cases_.survey([&] { return seconds_left() > left * (1 - kShareToStartCases); }, on_tick);
  }

  void regroup() {
    std::map<std::string_view, std::vector<size_t>> failing;
    for (size_t number = 0; number < cases_.entries().size(); ++number) {
      const CaseEntry& entry = cases_.entries()[number];
      if (!entry.marks.empty()) failing[entry.target->name].push_back(number);
    }
    const std::vector<Bug> known = std::exchange(bugs_, {});
    for (const auto& [name, numbers] : failing) {
      std::vector<const std::vector<Mark>*> marks;
      for (const size_t number : numbers) marks.push_back(&cases_.entries()[number].marks);
      for (Group& group : group_cases(marks)) add_bug(std::move(group), numbers, known);
    }
  }

  void add_bug(Group group, const std::vector<size_t>& numbers, const std::vector<Bug>& known) {
    for (size_t& number : group.cases) number = numbers[number];
    const Property* target = cases_.entries()[numbers[0]].target;
    const auto same = std::ranges::find_if(known, [&](const Bug& bug) {
      return bug.target == target && bug.group.identity == group.identity &&
             bug.group.standing == group.standing;
    });
    bugs_.push_back(same != known.end() ? *same : Bug{target, {}, false, group.standing == Standing::First});
    bugs_.back().group = std::move(group);
  }

  /// The cheap ones come first, and leave the time that they do not need to the others.
  void reduce_new_bugs() {
    std::vector<Bug*> queue;
    for (Bug& bug : bugs_) {
      if (!bug.was_tried) queue.push_back(&bug);
    }
    std::ranges::stable_sort(queue, {}, [&](const Bug* bug) {
      return std::pair(!bug->is_separate, exemplar_of(*bug).entry->cost);
    });
    std::atomic<size_t> done = 0;
    const auto on_tick = [&] {
      require_time(0);
      session_.console().show_progress(
          [&] { return fmt::format("{} of {} shrunk", done.load(), counted(queue.size(), "group")); });
    };
    share_work(queue.size(), settings_.cases.jobs, [&](const TakeWork& take) {
      for (size_t number = 0; take(number); ++done) {
        const size_t turns = (queue.size() - number + settings_.cases.jobs - 1) / settings_.cases.jobs;
        Runner runner(session_.settings(), *queue[number]->target, on_tick);
        const double seconds = kShareToShrink * seconds_left() / static_cast<double>(turns);
        session_.attempt(runner.target().name, [&] { reduce(*queue[number], runner, seconds); });
      }
    });
  }

  /// Keeps the best case even if it is cut short. Shrinking a suspect is the search for a case in which it
  /// fails alone.
  void reduce(Bug& bug, Runner& runner, double seconds) {
    bug.was_tried = true;
    const Exemplar& start = exemplar_of(bug);
    Reduction reduction(
        session_, runner, start.example, start.finding(),
        {std::min(seconds, session_.settings().shrink_seconds), settings_.cases.attempts, true});
    reduction.allow_for(start.entry->rate);
    std::exception_ptr failure;
    try {
      if (!bug.is_separate) reduction.shrink();
      if (bug.is_separate || reduction.sighting().standing <= Standing::Later) reduction.finish();
    } catch (...) {
      failure = std::current_exception();
    }
    keep(bug, runner, reduction);
    if (failure) std::rethrow_exception(failure);
  }

  void keep(Bug& bug, const Runner& runner, Reduction& reduction) {
    const Sighting seen = reduction.sighting();
    ReportedFinding details = reduction.details();
    bug.is_separate = bug.is_separate || seen.standing == Standing::First ||
                      owes_nothing_to_races(*seen.finding, reduction.best().outcome, details);
    if (!bug.is_separate) return;
    details.case_path = save_example(session_, runner, reduction.best(), *seen.finding, "findings");
    bug.small = std::move(details);
    bug.small_choices = reduction.best().outcome.choices;
    bug.is_minimal = reduction.is_minimal();
  }

  /// Returns the signatures in the bug's cases that have no group of their own. The other races of its
  /// missing barrier go to the session instead.
  std::vector<std::string> related_to(const Bug& bug) {
    std::set<std::string> identities;
    for (const size_t number : bug.group.cases) {
      for (const Mark& mark : cases_.entries()[number].marks) identities.insert(mark.identity);
    }
    for (const Bug& other : bugs_) {
      if (other.target == bug.target) identities.erase(other.group.identity);
    }
    std::vector<std::string> signatures;
    signatures.reserve(identities.size());
    for (const std::string& identity : identities) {
      const Exemplar& other = cases_.exemplar(*bug.target, identity);
      if (have_one_cause(bug.small->finding, other.finding())) {
        session_.claim(other.finding(), bug.target->name);
      } else {
        signatures.push_back(other.details().signature);
      }
    }
    return signatures;
  }

  /// Two groups may turn out to have one cause.
  void add_cases_to_twin(const Bug& bug) {
    ReportedFinding* twin = session_.log().entry_of(bug.small->finding, bug.target->name);
    if (twin == nullptr) return;
    for (const size_t number : bug.group.cases) {
      const std::string& path = cases_.entries()[number].path;
      if (std::ranges::count(twin->cases, path) == 0) twin->cases.push_back(path);
    }
    twin->occurrences = twin->cases.size();
  }

  /// Of the groups that have one cause only the first is shown, so the one with the simplest case goes first.
  void publish_all() {
    std::erase_if(bugs_, [](const Bug& bug) { return !bug.is_separate; });
    for (Bug& bug : bugs_) {
      if (bug.small) continue;
      bug.small = exemplar_of(bug).details();
      bug.small_choices = exemplar_of(bug).example.outcome.choices;
    }
    for (auto bug = bugs_.begin(); bug != bugs_.end(); ++bug) {
      for (auto later = bug + 1; later != bugs_.end(); ++later) {
        if (later->target == bug->target && have_one_cause(later->small->finding, bug->small->finding) &&
            is_simpler(later->small_choices, bug->small_choices))
          std::swap(*bug, *later);
      }
      publish(*bug);
    }
  }

  void publish(Bug& bug) {
    ReportedFinding* entry = session_.claim(bug.small->finding, bug.target->name);
    if (entry == nullptr) return add_cases_to_twin(bug);
    entry->occurrences = bug.group.cases.size();
    for (const size_t number : bug.group.cases) bug.small->cases.push_back(cases_.entries()[number].path);
    if (!bug.is_minimal) unfinished_.push_back(bug.small->case_path);
    bug.small->related = related_to(bug);
    session_.publish(*entry, std::move(*bug.small));
  }

  Session& session_;
  const MinimizeSettings& settings_;
  CaseSet cases_;
  std::vector<Bug> bugs_;
  std::vector<std::string> unfinished_;
};

}  // namespace

UngroupedCases minimize_paths(Session& session, const std::vector<std::string>& paths,
                              const MinimizeSettings& settings) {
  return Minimizer(session, paths, settings).run();
}

}  // namespace warpfuzz
