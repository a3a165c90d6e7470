#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/draw_counts.hpp"
#include "model/format_version.hpp"
#include "model/line_coverage.hpp"
#include "model/mutant.hpp"
#include "reports/finding_log.hpp"
#include "reports/output/json_fields.hpp"

/// Commands leave these records under `--out` for `report`, `status` and each other; docs/reports.md gives
/// the files. A command writes only files that are named after itself or after their content, so none needs a
/// lock. Source paths are relative to the project, and times are seconds since 1970.
namespace warpfuzz {

inline constexpr uint64_t kRecordVersion = 1;

using NamedTexts = std::map<std::string, std::string>;
using NamedCounts = std::map<std::string, uint64_t, std::less<>>;

/// Every target has these counts.
inline constexpr std::array<std::string_view, 9> kTallyNames = {
    "cases",          "rejected",         "skipped",          "stale",
    "launches",       "recycled_workers", "sampled_launches", "sampled_blocks",
    "left_out_blocks"};

/// Returns zero if there is no such count.
uint64_t count_named(const NamedCounts& counts, std::string_view name);

/// Returns the counts, the time and the kernel lines, as `--json` has them for a target and for all together.
JsonFields work_fields(const NamedCounts& counts, double seconds, const LineCoverage& lines);

struct CoveragePoint {
  double seconds = 0;  ///< The time is counted from the start of the run.
  uint64_t cases = 0;
  uint64_t lines = 0;  ///< This counts the lines that were reached.
  uint64_t edges = 0;
};

struct TargetRecord {
  std::string target;  ///< This is empty under `run`.
  /// These are "cases", "launches" and the other counts of `--json`; "edges" goes into the timeline.
  NamedCounts counts;
  double seconds = 0;
  std::string error;
  NamedCounts occurrences;  ///< These are counted by signature.
  LineCoverage lines;
  std::vector<CoveragePoint> timeline;
  DrawCounts draws;
  JsonFields extra;  ///< These fields are the command's own, and reports ignore them.
};

/// `RecordOrigin` says who wrote a record.
struct RecordOrigin {
  std::string run;  ///< This names one run of one command.
  std::string command;
  std::string host;
  NamedTexts versions;
};

/// It is rewritten every few seconds while the command runs.
struct RunRecord {
  RecordOrigin origin;
  uint64_t pid = 0;
  uint64_t seed = 0;
  double started = 0;
  double updated = 0;
  bool finished = false;  ///< Otherwise it still runs, or was killed.
  bool interrupted = false;
  uint64_t suppressed = 0;
  NamedCounts tolerated;              ///< For each tolerance, this counts the places that it let through.
  std::vector<std::string> problems;  ///< These say why work went unchecked, where no one target is to blame.
  std::vector<TargetRecord> targets;
  LineCoverage unlaunched;  ///< This holds the kernels that no target launched, with their lines.
  NamedTexts sources;       ///< This holds the name of each covered file's copy, by its path.
  JsonFields extra;
  std::vector<MutantResult> mutants;
};

/// Adds up the cases of all the run's targets.
uint64_t cases_of(const RunRecord& run);

/// Gives text such as "20250131-235959-fuzz-0123456789": it sorts by the start, and no other run on any
/// machine has it.
std::string fresh_run_id(const std::string& command);
/// The result is empty if `fresh_run_id` did not make that name.
std::string_view command_in_run_id(std::string_view run_id);

struct CaseReference {
  std::string id;          ///< This is a hash of the text without its comments.
  uint64_t size = 0;       ///< This counts the words in that text.
  uint64_t magnitude = 0;  ///< Grows with the numbers in it.
  std::string kept;        ///< This is the path within `--out` of the case itself, or of a copy.
  std::string original;    ///< If the case was copied, this is its absolute path.
};

/// `FindingRecord` is one run's record of one finding.
struct FindingRecord {
  std::string name;  ///< This is the name of the record's file, without the extension.
  RecordOrigin origin;
  double time = 0;
  std::string finding;  ///< `reported_finding_to_json` writes this.
  CaseReference saved_case;
  std::string working_folder;
  std::string program;
  std::vector<std::string> replay_options;
  NamedTexts sources;
};

/// A `RetrialRecord` holds what one run has learnt of earlier findings by running their cases. It names their
/// records, so no clocks need agree, and a later record of a fixed finding opens it again.
struct RetrialRecord {
  RecordOrigin origin;
  double time = 0;
  std::vector<std::string> fixed;
  /// This holds the verdict on each of the emulator's findings that a GPU has tried.
  NamedTexts on_gpu;
};

/// One confirmation outweighs any number of passes.
void keep_stronger(std::string& verdict, const std::string& other);

// The records lie in these folders within `--out`.
inline constexpr std::string_view kRunRecords = "records/runs";
inline constexpr std::string_view kFindingRecords = "records/findings";
inline constexpr std::string_view kRetrialRecords = "records/retrials";
inline constexpr std::string_view kSourceCopies = "records/sources";
inline constexpr std::string_view kCaseCopies = "records/cases";

double time_now();
/// `format` is that of `strftime`.
std::string utc_text(double time, const char* format = "%Y-%m-%d %H:%M UTC");
std::string host_name();

/// Returns a hash of the content as sixteen hexadecimal digits.
std::string content_name(std::string_view content);
/// Returns such a hash of the target and the signature.
std::string bug_name(const ReportedFinding& reported);
/// Returns the `id`, `size` and `magnitude` of a case file's text.
CaseReference describe_case(std::string_view text);

std::string record_to_json(const RunRecord& record);
std::string record_to_json(const FindingRecord& record);
std::string record_to_json(const RetrialRecord& record);

/// Each throws a `Refusal` that says what is wrong with the text, and a `NewerFormat` if it is of a later
/// version.
void record_from_json(std::string_view text, RunRecord& record);
void record_from_json(std::string_view text, FindingRecord& record);
void record_from_json(std::string_view text, RetrialRecord& record);

/// Returns two JSON objects as one, with the members of `newer` where both have them.
std::string overlay_json(std::string_view older, std::string_view newer);

/// Returns the command that replays a case file, quoted for the shell.
std::string replay_command(const std::string& program, const std::string& case_path,
                           const std::vector<std::string>& options);

}  // namespace warpfuzz
