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
#include "harness/replay/verdict.hpp"
#include "harness/triage/reproducer.hpp"
#include "reports/grouping.hpp"

namespace warpfuzz {

/// A `CaseEntry` holds what is known of one case. Its choices may be large, and stay in its file.
struct CaseEntry {
  std::string path;
  Verdict verdict = Verdict::NotRun;
  const Property* target = nullptr;
  std::string device;
  uint64_t cost = 0;                 ///< This is a guess at the work of running and shrinking it.
  Recurrence rate;                   ///< This counts the runs that it took the case to fail.
  std::vector<Mark> marks;           ///< These stand for the case's findings, but not for the accepted ones.
  bool was_saved_for_a_bug = false;  ///< The case once had a finding of a kind that this run looks for.
};

/// `Exemplar` is the cheapest of the cases in which a finding stands best.
struct Exemplar {
  const CaseEntry* entry = nullptr;
  Example example;
  size_t position = 0;  ///< This is the finding's position in the outcome.

  const Finding& finding() const { return example.outcome.findings[position]; }
  /// Returns the finding in this case as it is.
  ReportedFinding details() const;
};

struct CaseSetSettings {
  Family family;
  uint64_t jobs = 1;
  uint32_t attempts = 1;  ///< This says how often a case must pass to count as fixed.
};

/// The cases given to `minimize`, and what each does now.
class CaseSet {
 public:
  /// Reads the files, and names the damaged ones. `on_tick` may throw `OutOfTime`.
  CaseSet(Session& session, const std::vector<std::string>& paths, CaseSetSettings settings,
          const std::function<void()>& on_tick);

  /// Runs waiting cases, a few of each target in turn, as long as `may_start` allows.
  void survey(const std::function<bool()>& may_start, const std::function<void()>& on_tick);

  const std::vector<CaseEntry>& entries() const { return entries_; }
  /// Any thread may ask.
  size_t surveyed() const { return surveyed_; }
  const Exemplar& exemplar(const Property& target, const std::string& identity) const {
    return exemplars_.at({&target, identity});
  }

 private:
  using Key = std::pair<const Property*, std::string>;

  void list_files(const std::vector<std::string>& paths);
  void read(CaseEntry& entry);
  std::vector<CaseEntry*> waiting_in_turns();
  void judge(CaseEntry& entry, Runner& runner, SourceLines& sources);
  Outcome run_until_it_fails(Runner& runner, CaseEntry& entry, const LoadedCase& loaded,
                             SourceLines& sources);
  Outcome run_first(Runner& runner, const Script& script, const CaseEntry& entry, const CaseFile& saved,
                    SourceLines& sources);
  void record(CaseEntry& entry, const Outcome& outcome, SourceLines& sources);

  Session& session_;
  CaseSetSettings settings_;
  std::vector<CaseEntry> entries_;
  std::atomic<size_t> surveyed_ = 0;
  std::mutex mutex_;
  std::map<Key, Exemplar> exemplars_;
  std::set<const Property*> hanging_;  ///< Targets with a hang that has outlasted the full limits.
};

}  // namespace warpfuzz
