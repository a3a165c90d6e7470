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
  /// This has no case path, and has a replay command only if there is no case.
  ReportedFinding reported;
  std::optional<double> fixed;  ///< When a run saw that it no longer fails.
};

/// `Bug` holds all the records of one bug in one target.
struct Bug {
  /// This holds the record with the smallest case, with the occurrences of all. Its case path and replay
  /// command hold in the working folder.
  ReportedFinding reported;
  FindingRecord record;  ///< This is the record with the smallest case.

  double last_seen = 0;
  uint64_t runs = 0;
  std::optional<double> fixed;  ///< This is set if every record has since been seen fixed.
};

struct Records {
  std::string folder;
  std::vector<Bug> bugs;             ///< The bugs are sorted by target and signature.
  std::vector<RunRecord> runs;       ///< The runs are sorted by their start.
  std::vector<std::string> damaged;  ///< This holds each file that was skipped, with the reason.
};

/// Reads and merges what commands have left under `out_folder`, which may be missing, and which they may be
/// writing to. `program` goes in the replay commands whose own program is not on this machine. Throws a
/// `NewerFormat` if a record is of a later version.
Records read_records(const std::string& out_folder, const std::string& program);

/// These read one kind of record each, oldest first, and add the files that they skip to `damaged`.
std::vector<RunRecord> read_runs(const std::string& out_folder, std::vector<std::string>& damaged);
std::vector<StoredFinding> read_findings(const std::string& out_folder, std::vector<std::string>& damaged);
std::vector<RetrialRecord> read_retrials(const std::string& out_folder, std::vector<std::string>& damaged);

/// Gives `visit` the runs of one command, newest first, until it returns false. The others' records are not
/// read.
void visit_latest_runs(const std::string& out_folder, std::string_view command,
                       std::vector<std::string>& damaged, const std::function<bool(const RunRecord&)>& visit);

/// Returns the paths of the records in a folder, which may be missing, sorted.
std::vector<std::string> record_files(const std::string& folder);

/// Returns the text that a source file had, by the name of its copy. The result is empty if that is missing
/// or damaged.
std::string read_source_copy(const std::string& out_folder, const std::string& name);
/// Returns the text of a kept case. The result is empty if that is missing or damaged.
std::string read_kept_case(const std::string& out_folder, const CaseReference& reference);

}  // namespace warpfuzz
