#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "harness/replay/case_sources.hpp"
#include "harness/triage/reproducer.hpp"
#include "reports/grouping.hpp"

namespace warpfuzz {

enum class Fate : uint8_t {
  Waiting,
  Damaged,  ///< Or unreadable, or of a target that this program lacks.
  Fails,
  Fixed,
  Passes,  ///< And was not saved for a finding that this run looks for.
  Suppressed,
  Stale,
  Skipped,  ///< It did not fit, was rejected or cut short, or its target cannot be run.
};

/// What is kept of a case. Its choices may be large, and stay in its file.
struct PileEntry {
  std::string path;
  Fate fate = Fate::Waiting;
  const Property* target = nullptr;
  std::string device;
  uint64_t cost = 0;  ///< A guess at the work of running and shrinking it.
  Recurrence rate;    ///< Of the runs that it took to fail.
  std::vector<Mark> marks;
};

/// The cheapest of the cases in which a finding stands best.
struct Exemplar {
  const PileEntry* entry = nullptr;
  Example example;
  size_t position = 0;  ///< Of the finding in the outcome.

  const Finding& finding() const { return example.outcome.findings[position]; }
  /// The finding in this case as it is.
  ReportedFinding details() const;
};

struct PileSettings {
  Family family;
  uint64_t jobs = 1;
  uint32_t attempts = 1;  ///< How often a case must pass to count as fixed.
};

/// The cases given to `minimize`, and what each does now.
class Pile {
 public:
  /// Reads the files, and names the damaged ones. `on_tick` may throw `OutOfTime`.
  Pile(Session& session, const std::vector<std::string>& paths, PileSettings settings,
       const std::function<void()>& on_tick);

  /// Runs waiting cases, a few of each target in turn, as long as `may_start` allows.
  void survey(const std::function<bool()>& may_start, const std::function<void()>& on_tick);

  const std::vector<PileEntry>& entries() const { return entries_; }
  std::vector<std::string> paths_with(Fate fate) const;
  /// Any thread may ask.
  size_t surveyed() const { return surveyed_; }
  const Exemplar& exemplar(const Property& target, const std::string& identity) const {
    return exemplars_.at({&target, identity});
  }

 private:
  using Key = std::pair<const Property*, std::string>;

  void list_files(const std::vector<std::string>& paths);
  void read(PileEntry& entry);
  std::vector<PileEntry*> waiting_in_turns();
  void judge(PileEntry& entry, Runner& runner, SourceLines& sources);
  Outcome run_until_it_fails(Runner& runner, PileEntry& entry, const LoadedCase& loaded,
                             SourceLines& sources);
  Outcome run_first(Runner& runner, const Script& script, const PileEntry& entry, const CaseFile& saved,
                    SourceLines& sources);
  void record(PileEntry& entry, const Outcome& outcome, SourceLines& sources);

  Session& session_;
  PileSettings settings_;
  std::vector<PileEntry> entries_;
  std::atomic<size_t> surveyed_ = 0;
  std::mutex mutex_;
  std::map<Key, Exemplar> exemplars_;
  std::set<const Property*> hanging_;  ///< Targets with a hang that has outlasted the full limits.
};

}  // namespace warpfuzz
