#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reports/records/reader.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// One of a bug's inputs as a file that `replay --input` takes.
struct InputFile {
  const NamedInput* input;
  std::string name;  ///< Safe as a file's name. Empty if the input was too large to keep.
  std::string bytes;
  std::string path;  ///< Empty unless it has been written.
};

/// A bug with what the documents show beside it.
struct BugEntry {
  const Bug* bug;
  std::string id;       ///< Its kind and a hash of its target and signature.
  SourceLines sources;  ///< As they were when it was seen.
  std::string case_text;
  std::vector<InputFile> files;

  const ReportedFinding& reported() const { return bug->reported; }
};

struct Timeline {
  const RunRecord* run;
  const std::vector<CoveragePoint>* points;
};

struct TargetSummary {
  TargetRecord total;               ///< Over all runs, with the error of the last.
  std::vector<Timeline> timelines;  ///< Of the runs that searched, oldest first.
};

/// What every format is written from. It points into the records, which must outlive it.
struct Report {
  const Records& records;
  std::vector<BugEntry> open;
  std::vector<BugEntry> fixed;
  std::map<std::string, TargetSummary> targets;
  /// A file's lines are from the runs that saw the same text as the last run that reached it.
  LineCoverage lines;
  NamedTexts covered_sources;         ///< That text, by path.
  std::vector<std::string> problems;  ///< These are the problems of each command's last run.
  NamedCounts counts;
  double seconds = 0;  ///< That the runs took, added up.
};

Report make_report(const Records& records);

/// Writes the inputs of the open bugs under `inputs/` in the records' folder. Throws a `Refusal` if it
/// cannot.
void write_input_files(Report& report);

/// Such as "2 open findings, 1 fixed".
std::string bugs_tally(const Report& report);
/// Such as "12,000 cases, 24,000 launches in 3 runs".
std::string work_tally(const Report& report);
/// Such as "3 times in 2 runs, last on 2025-01-31 23:59 UTC".
std::string sightings_text(const Bug& bug);
std::string versions_text(const NamedTexts& versions);
/// Findings of `run` have no target.
std::string target_title(const std::string& target);

}  // namespace warpfuzz
