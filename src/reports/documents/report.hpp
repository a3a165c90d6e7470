#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "reports/records/reader.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// `InputFile` is one of a bug's inputs as a file that `replay --input` takes.
struct InputFile {
  const NamedInput* input;
  std::string name;  ///< This is safe as a file's name. It is empty if the input was too large to keep.
  std::string bytes;
  std::string path;  ///< This is empty unless the file has been written.
};

/// A bug with what the documents show beside it.
struct BugEntry {
  const Bug* bug;
  std::string id;       ///< The id is the bug's kind and a hash of its target and signature.
  SourceLines sources;  ///< The sources are as they were when the bug was seen.
  std::string case_text;
  std::vector<InputFile> files;

  const ReportedFinding& reported() const { return bug->reported; }
};

struct Timeline {
  const RunRecord* run;
  const std::vector<CoveragePoint>* points;
};

struct TargetSummary {
  TargetRecord total;  ///< This adds up all runs, and has the error of the last.
  /// Each run that searched has a timeline, and the oldest is the first.
  std::vector<Timeline> timelines;
};

/// Every format is written from a `Report`. It points into the records, which must outlive it.
struct Report {
  const Records& records;
  std::vector<BugEntry> open;
  std::vector<BugEntry> fixed;
  std::map<std::string, TargetSummary> targets;
  /// A file's lines are from the runs that saw the same text as the last run that reached it.
  LineCoverage lines;
  NamedTexts covered_sources;         ///< This holds the latest text of each covered file, by its path.
  std::vector<std::string> problems;  ///< These are the problems of each command's last run.
  NamedCounts counts;
  double seconds = 0;  ///< This adds up the time that the runs took.
  /// A file's mutants are those of the last run that had any in it, if that saw its latest text.
  std::map<std::string, std::vector<MutantResult>> mutants;
};

Report make_report(const Records& records);

/// Writes the inputs of the open bugs under `inputs/` in the records' folder. Throws a `Refusal` if it
/// cannot.
void write_input_files(Report& report);

/// Gives text such as "2 open findings, 1 fixed".
std::string bugs_tally(const Report& report);
/// Gives text such as "12,000 cases, 24,000 launches in 3 runs".
std::string work_tally(const Report& report);
/// Gives text such as "3 times in 2 runs, last on 2025-01-31 23:59 UTC".
std::string sightings_text(const Bug& bug);
std::string versions_text(const NamedTexts& versions);
/// Findings of `run` have no target.
std::string target_title(const std::string& target);

}  // namespace warpfuzz
