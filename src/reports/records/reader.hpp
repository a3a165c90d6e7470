#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reports/finding_log.hpp"
#include "reports/records/records.hpp"

namespace warpfuzz {

struct StoredFinding {
  FindingRecord record;
  ReportedFinding reported;     ///< Without a case path, and without a replay command unless it has no case.
  std::optional<double> fixed;  ///< When a run saw that it no longer fails.
};

/// All the sights of one bug in one target.
struct Bug {
  /// The sight with the smallest case, with the occurrences of all. Its case path and replay command hold in
  /// the working folder.
  ReportedFinding reported;
  FindingRecord record;  ///< Of that sight.

  double last_seen = 0;
  uint64_t runs = 0;
  std::optional<double> fixed;  ///< Set if every sight has since been seen fixed.
};

struct Records {
  std::string folder;
  std::vector<Bug> bugs;             ///< By target and signature.
  std::vector<RunRecord> runs;       ///< By their start.
  std::vector<std::string> damaged;  ///< Each file that was skipped, with the reason.
};

/// Reads and merges what commands have left under `out_folder`, which may be missing, and which they may be
/// writing to. `program` goes in the replay commands whose own program is not on this machine. Throws a
/// `NewerFormat` if a record is of a later version.
Records read_records(const std::string& out_folder, const std::string& program);

/// Parts of the same, oldest first. Each adds to `damaged`.
std::vector<RunRecord> read_runs(const std::string& out_folder, std::vector<std::string>& damaged);
std::vector<StoredFinding> read_findings(const std::string& out_folder, std::vector<std::string>& damaged);
std::vector<RetrialRecord> read_retrials(const std::string& out_folder, std::vector<std::string>& damaged);

/// Gives `visit` the runs of one command, newest first, until it returns false. The others' records are not
/// read.
void visit_latest_runs(const std::string& out_folder, std::string_view command,
                       std::vector<std::string>& damaged, const std::function<bool(const RunRecord&)>& visit);

/// The paths of the records in a folder, which may be missing, sorted.
std::vector<std::string> record_files(const std::string& folder);

/// The text that a source file had, by the name of its copy. Empty if that is missing or damaged.
std::string read_source_copy(const std::string& out_folder, const std::string& name);
/// Likewise for the case file.
std::string read_kept_case(const std::string& out_folder, const CaseReference& reference);

}  // namespace warpfuzz
