#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "reports/records/fixes.hpp"
#include "reports/records/records.hpp"
#include "support/stopwatch.hpp"

namespace warpfuzz {

struct RecordSettings {
  std::string out_folder;  ///< If it is empty, nothing is written.
  std::string command;
  std::string program;  ///< The program's name is as the user typed it.
  std::vector<std::string> replay_options;
  uint64_t seed = 0;
  NamedTexts versions;
};

/// Writes one run's records as it goes. Any thread may call it. Failing to write never ends the work: the
/// first failure goes to `warn`, and what could not be written, or has vanished since, is written again with
/// each later save.
class RecordWriter {
 public:
  RecordWriter(RecordSettings settings, std::function<void(const std::string&)> warn);

  const std::string& run_id() const { return run_.origin.run; }

  /// Writes it at once. A second one with the same target and signature takes the place of the first.
  void add_finding(const ReportedFinding& reported);
  /// Marks as fixed the findings of other runs that the retrial no longer shows, and keeps a GPU's verdict on
  /// them.
  void add_retrial(const Retrial& retrial);
  /// Lets `change` edit the target's part of the run's record, which is saved if that is due. Its `lines`
  /// take paths as the compiler recorded them, and its `timeline` keeps itself.
  void update(const std::string& target, const std::function<void(TargetRecord&)>& change);
  /// Replaces the run's `extra`, and likewise saves if that is due.
  void set_extra(JsonFields extra);
  void set_mutants(std::vector<MutantResult> mutants);
  /// Saves the run for the last time, and prunes the records of old ones. The last two are for the run's
  /// record. Returns why some record is not on the disk; empty if all are.
  std::string finish(bool interrupted, const FindingLog& log, const LineCoverage& unlaunched = {},
                     const std::vector<std::string>& problems = {});

 private:
  struct Source {
    std::string path;
    std::string copy;  ///< This is empty if the file is missing.
  };

  std::vector<StoredFinding>& earlier_findings();
  std::string keep_source(const std::string& recorded, NamedTexts& copies);
  CaseReference keep_case(const std::string& path);
  void extend_timeline(TargetRecord& target) const;
  LineCoverage relocated(const LineCoverage& coverage, NamedTexts& copies);
  void save_run();
  void queue_vanished_files();
  void queue(std::string_view folder, const std::string& name, std::string content);
  void write_queued();

  RecordSettings settings_;
  std::function<void(const std::string&)> warn_;
  std::string working_folder_;
  Stopwatch age_;
  std::mutex mutex_;
  RunRecord run_;
  double next_save_ = 0;
  std::map<std::string, Source> sources_;  ///< The key is the recorded path.
  std::optional<std::vector<StoredFinding>> earlier_findings_;
  SourceLines source_lines_;
  RetrialRecord retrials_;
  /// This holds every file that the run's records need, by its path within the folder.
  NamedTexts files_;
  std::set<std::string> queued_;
  std::string failure_;  ///< This says why the last failed write failed.
};

}  // namespace warpfuzz
