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
#include "reports/finding_log.hpp"
#include "reports/output/json_fields.hpp"

/// What commands leave under `--out` for `report`, `status` and each other; docs/reports.md gives the files.
/// A command writes only files that are named after itself or after their content, so none needs a lock.
/// Source paths are relative to the project, and times are seconds since 1970.
namespace warpfuzz {

inline constexpr uint64_t kRecordVersion = 1;

using NamedTexts = std::map<std::string, std::string>;
using NamedCounts = std::map<std::string, uint64_t, std::less<>>;

/// The counts that every target has.
inline constexpr std::array<std::string_view, 6> kTallyNames = {"cases", "rejected", "skipped",
                                                                "stale", "launches", "recycled_workers"};

/// Zero if there is no such count.
uint64_t count_named(const NamedCounts& counts, std::string_view name);

/// The counts, the time and the kernel lines, as `--json` has them for a target and for all together.
JsonFields work_fields(const NamedCounts& counts, double seconds, const LineCoverage& lines);

struct CoveragePoint {
  double seconds = 0;  ///< Since the run started.
  uint64_t cases = 0;
  uint64_t lines = 0;  ///< Reached.
  uint64_t edges = 0;
};

struct TargetRecord {
  std::string target;  ///< Empty under `run`.
  NamedCounts counts;  ///< "cases", "launches" and the others of `--json`; "edges" goes into the timeline.
  double seconds = 0;
  std::string error;
  NamedCounts occurrences;  ///< By signature.
  LineCoverage lines;
  std::vector<CoveragePoint> timeline;
  DrawCounts draws;
  JsonFields extra;  ///< The command's own, which reports pass by.
};

/// Who wrote a record.
struct RecordOrigin {
  std::string run;  ///< Names one run of one command.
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
  LineCoverage unlaunched;  ///< The kernels that no target launched, with their lines.
  NamedTexts sources;       ///< The name of each covered file's copy, by its path.
  JsonFields extra;
};

/// Of all its targets.
uint64_t cases_of(const RunRecord& run);

/// Such as "20250131-235959-fuzz-0123456789": it sorts by the start, and no other run on any machine has it.
std::string fresh_run_id(const std::string& command);
/// Empty if `fresh_run_id` did not make that name.
std::string_view command_in_run_id(std::string_view run_id);

struct CaseReference {
  std::string id;          ///< A hash of the text without its comments.
  uint64_t size = 0;       ///< The words in that text.
  uint64_t magnitude = 0;  ///< Grows with the numbers in it.
  std::string kept;        ///< Within the `--out` folder: the case itself, or a copy.
  std::string original;    ///< The absolute path of the case that was copied, if so.
};

/// One run's sight of one finding.
struct FindingRecord {
  std::string name;  ///< Of its file, without the extension.
  RecordOrigin origin;
  double time = 0;
  std::string finding;  ///< By `reported_finding_to_json`.
  CaseReference saved_case;
  std::string working_folder;
  std::string program;
  std::vector<std::string> replay_options;
  NamedTexts sources;
};

/// What one run has learnt of earlier findings by running their cases. It names their records, so no clocks
/// need agree, and a later sight of a fixed finding opens it again.
struct RetrialRecord {
  RecordOrigin origin;
  double time = 0;
  std::vector<std::string> fixed;
  NamedTexts on_gpu;  ///< The verdict on each of the emulator's findings that a GPU has tried.
};

/// One confirmation outweighs any number of passes.
void keep_stronger(std::string& verdict, const std::string& other);

// The folders within `--out`.
inline constexpr std::string_view kRunRecords = "records/runs";
inline constexpr std::string_view kFindingRecords = "records/findings";
inline constexpr std::string_view kRetrialRecords = "records/retrials";
inline constexpr std::string_view kSourceCopies = "records/sources";
inline constexpr std::string_view kCaseCopies = "records/cases";

double time_now();
/// `format` is that of `strftime`.
std::string utc_text(double time, const char* format = "%Y-%m-%d %H:%M UTC");
std::string host_name();

/// Sixteen hexadecimal digits.
std::string content_name(std::string_view content);
/// The same, of the target and the signature.
std::string bug_name(const ReportedFinding& reported);
/// The `id`, `size` and `magnitude` of a case file's text.
CaseReference describe_case(std::string_view text);

std::string record_to_json(const RunRecord& record);
std::string record_to_json(const FindingRecord& record);
std::string record_to_json(const RetrialRecord& record);

/// Each throws a `Refusal` that says what is wrong with the text, and a `NewerFormat` if it is of a later
/// version.
void record_from_json(std::string_view text, RunRecord& record);
void record_from_json(std::string_view text, FindingRecord& record);
void record_from_json(std::string_view text, RetrialRecord& record);

/// Two JSON objects as one, with the members of `newer` where both have them.
std::string overlay_json(std::string_view older, std::string_view newer);

/// The command that replays a case file, quoted for the shell.
std::string replay_command(const std::string& program, const std::string& case_path,
                           const std::vector<std::string>& options);

}  // namespace warpfuzz
