#include "reports/records/pruning.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <set>

#include "reports/records/reader.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

using Names = std::set<std::string>;

/// It is long enough for the clocks of machines that share a folder to differ.
bool is_old(const fs::path& path) {
  std::error_code gone;
  const fs::file_time_type written = fs::last_write_time(path, gone);
  return !gone && fs::file_time_type::clock::now() - written > std::chrono::hours(24);
}

Names old_runs_in(const fs::path& out) {
  std::vector<std::string> paths = record_files(out / kRunRecords);
  std::map<std::string, size_t> later_runs;
  Names old;
  for (; !paths.empty(); paths.pop_back()) {
    const std::string run = fs::path(paths.back()).stem();
    const std::string command(command_in_run_id(run));
    if (!command.empty() && ++later_runs[command] > kKeptRuns && is_old(paths.back())) old.insert(run);
  }
  return old;
}

/// The result is equal for two records that tell a report the same.
std::vector<std::string> gist_of(const StoredFinding& stored) {
  const ReportedFinding& reported = stored.reported;
  std::vector<std::string> gist = stored.record.replay_options;
  gist.insert(gist.end(),
              {reported.target, reported.signature, reported.replay_command, reported.gpu, reported.on_gpu,
               reported.flaky ? "flaky" : "", stored.fixed ? "fixed" : "", stored.record.origin.command,
               stored.record.saved_case.id, stored.record.working_folder});
  gist.insert(gist.end(), reported.related.begin(), reported.related.end());
  gist.insert(gist.end(), reported.same_cause.begin(), reported.same_cause.end());
  return gist;
}

class Pruner {
 public:
  /// Reads all the records before anything is removed.
  explicit Pruner(const std::string& out_folder)
      : out_(out_folder),
        runs_(read_runs(out_folder, damaged_)),
        findings_(read_findings(out_folder, damaged_)),
        retrials_(read_retrials(out_folder, damaged_)) {}

  void prune(const Names& old_runs) {
    std::erase_if(runs_, [&](const RunRecord& run) {
      return old_runs.contains(run.origin.run) && remove(path_of(kRunRecords, run.origin.run));
    });
    // A damaged record may name anything, and may be whole on the next read.
    if (!damaged_.empty()) return;
    remove_repeated_sights();
    remove_spent_retrials();
    remove_unnamed_copies();
  }

 private:
  fs::path path_of(std::string_view folder, const std::string& name) const {
    return out_ / folder / fs::path(name + ".json").filename();
  }

  static bool remove(const fs::path& path) {
    std::error_code ignored;
    return is_old(path) && fs::remove(path, ignored);
  }

  /// A run's records go together or not at all, since one of them may explain another.
  void remove_repeated_sights() {
    Names kept_runs;
    for (const RunRecord& run : runs_) kept_runs.insert(run.origin.run);
    std::map<std::vector<std::string>, std::string> latest_runs;
    for (const StoredFinding& stored : findings_) latest_runs[gist_of(stored)] = stored.record.origin.run;
    for (const auto& [gist, run] : latest_runs) kept_runs.insert(run);
    std::erase_if(findings_, [&](const StoredFinding& stored) {
      return !kept_runs.contains(stored.record.origin.run) &&
             remove(path_of(kFindingRecords, stored.record.name));
    });
  }

  void remove_spent_retrials() const {
    Names stored_findings;
    for (const StoredFinding& stored : findings_) stored_findings.insert(stored.record.name);
    for (const RetrialRecord& retrials : retrials_) {
      Names named(retrials.fixed.begin(), retrials.fixed.end());
      for (const auto& [name, verdict] : retrials.on_gpu) named.insert(name);
      if (std::ranges::none_of(named,
                               [&](const std::string& name) { return stored_findings.contains(name); }))
        remove(path_of(kRetrialRecords, retrials.origin.run));
    }
  }

  void remove_unnamed_copies() const {
    Names named;
    for (const RunRecord& run : runs_) {
      for (const auto& [path, copy] : run.sources) named.insert(copy);
    }
    for (const StoredFinding& stored : findings_) {
      named.insert(stored.record.saved_case.id);
      for (const auto& [path, copy] : stored.record.sources) named.insert(copy);
    }
    for (const std::string_view folder : {kSourceCopies, kCaseCopies}) {
      std::error_code error;
      for (fs::directory_iterator copy(out_ / folder, error), end; !error && copy != end;
           copy.increment(error)) {
        if (!named.contains(copy->path().filename())) remove(copy->path());
      }
    }
  }

  fs::path out_;
  std::vector<std::string> damaged_;
  std::vector<RunRecord> runs_;
  std::vector<StoredFinding> findings_;
  std::vector<RetrialRecord> retrials_;
};

}  // namespace

void prune_records(const std::string& out_folder) {
  try {
    const Names old_runs = old_runs_in(out_folder);
    if (old_runs.size() >= kLeastRunsToPrune) Pruner(out_folder).prune(old_runs);
  } catch (const Refusal&) {
    return;
  }
}

}  // namespace warpfuzz
