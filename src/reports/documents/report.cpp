#include "reports/documents/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "formats/formats.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::string file_stem(const std::string& label) {
  constexpr size_t kLongest = 60;
  std::string stem = label.empty() ? "input" : label.substr(0, kLongest);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return stem;
}

std::vector<InputFile> files_of(const ReportedFinding& reported) {
  std::vector<InputFile> files;
  for (const NamedInput& input : reported.input_data) {
    InputFile file = {&input};
    if (!input.too_large) {
      LiteralFile written = write_literal(input.data);
      file.name = file_stem(input.name) + std::string(written.extension);
      if (std::ranges::count(files, file.name, &InputFile::name) > 0)
        file.name = fmt::format("{}-{}{}", file_stem(input.name), files.size() + 1, written.extension);
      file.bytes = std::move(written.bytes);
    }
    files.push_back(std::move(file));
  }
  return files;
}

BugEntry entry_of(const Bug& bug, const std::string& folder) {
  constexpr size_t kIdDigits = 10;
  const ReportedFinding& reported = bug.reported;
  BugEntry entry = {
      .bug = &bug,
      .id = fmt::format("{}-{}", name_of(reported.finding.kind), bug_name(reported).substr(0, kIdDigits)),
      .case_text = read_kept_case(folder, bug.record.saved_case),
      .files = files_of(reported)};
  // Files without a copy are given as empty, so that no other text is read in their place.
  for (const Site& site : reported.finding.sites) {
    for (const SourceFrame& frame : site.stack) entry.sources.give(frame.file, "");
  }
  for (const auto& [path, copy] : bug.record.sources)
    entry.sources.give(path, read_source_copy(folder, copy));
  return entry;
}

std::string copy_in(const RunRecord& run, const std::string& path) {
  const auto found = run.sources.find(path);
  return found == run.sources.end() ? "" : found->second;
}

/// `latest` has the name of each file's latest copy. What a run saw of an earlier text is left out.
void add_coverage(const RunRecord& run, const LineCoverage& seen, const NamedTexts& latest,
                  LineCoverage& total) {
  for (const auto& [path, lines] : seen.files()) {
    if (copy_in(run, path) != latest.at(path)) continue;
    for (const auto& [line, reached] : lines) total.add(path, line, reached);
  }
  for (const auto& [kernel, launched] : seen.kernels()) {
    if (copy_in(run, kernel.file) == latest.at(kernel.file)) total.add(kernel, launched);
  }
}

void add_target(Report& report, const RunRecord& run, const TargetRecord& target, const NamedTexts& latest) {
  TargetSummary& summary = report.targets[target.target];
  TargetRecord& total = summary.total;
  total.target = target.target;
  total.error = target.error;
  total.seconds += target.seconds;
  total.draws.merge(target.draws);
  for (const std::string_view name : kTallyNames) {
    total.counts[std::string(name)] += count_named(target.counts, name);
    report.counts[std::string(name)] += count_named(target.counts, name);
  }
  add_coverage(run, target.lines, latest, total.lines);
  const bool searched = run.origin.command == "check" || run.origin.command == "fuzz";
  if (searched && !target.timeline.empty()) summary.timelines.push_back({&run, &target.timeline});
}

void add_mutants(Report& report, const RunRecord& run, const NamedTexts& latest) {
  for (const MutantResult& result : run.mutants) report.mutants.erase(result.mutant.file);
  for (const MutantResult& result : run.mutants) {
    const std::string& path = result.mutant.file;
    if (copy_in(run, path) == latest.at(path)) report.mutants[path].push_back(result);
  }
}

NamedTexts latest_copies(const std::vector<RunRecord>& runs) {
  NamedTexts latest;
  for (const RunRecord& run : runs) {
    const auto note = [&](const LineCoverage& seen) {
      for (const auto& [path, lines] : seen.files()) latest[path] = copy_in(run, path);
      for (const auto& [kernel, launched] : seen.kernels()) latest[kernel.file] = copy_in(run, kernel.file);
    };
    for (const TargetRecord& target : run.targets) note(target.lines);
    note(run.unlaunched);
    for (const MutantResult& result : run.mutants)
      latest[result.mutant.file] = copy_in(run, result.mutant.file);
  }
  return latest;
}

}  // namespace

Report make_report(const Records& records) {
  Report report = {records};
  for (const Bug& bug : records.bugs) {
    (bug.fixed ? report.fixed : report.open).push_back(entry_of(bug, records.folder));
    report.targets[bug.reported.target].total.target = bug.reported.target;
  }
  const NamedTexts latest = latest_copies(records.runs);
  std::map<std::string, const RunRecord*> last_runs;
  for (const RunRecord& run : records.runs) {
    last_runs[run.origin.command] = &run;
    report.seconds += run.updated - run.started;
    for (const TargetRecord& target : run.targets) add_target(report, run, target, latest);
    add_coverage(run, run.unlaunched, latest, report.lines);
    add_mutants(report, run, latest);
  }
  for (const auto& [command, run] : last_runs)
    report.problems.insert(report.problems.end(), run->problems.begin(), run->problems.end());
  for (const auto& [name, summary] : report.targets) report.lines.merge(summary.total.lines);
  for (const auto& [path, copy] : latest)
    report.covered_sources[path] = read_source_copy(records.folder, copy);
  return report;
}

void write_input_files(Report& report) {
  for (BugEntry& entry : report.open) {
    for (InputFile& file : entry.files) {
      if (file.name.empty()) continue;
      const std::string path =
          short_path(std::filesystem::path(report.records.folder) / "inputs" / entry.id / file.name);
      write_file_atomically(path, file.bytes);
      file.path = path;
    }
  }
}

std::string bugs_tally(const Report& report) {
  const std::string open =
      report.open.empty() ? "no open findings" : counted(report.open.size(), "open finding");
  return report.fixed.empty() ? open : fmt::format("{}, {} fixed", open, with_commas(report.fixed.size()));
}

std::string work_tally(const Report& report) {
  return fmt::format("{} and {} in {}", counted(count_named(report.counts, "cases"), "case"),
                     counted(count_named(report.counts, "launches"), "launch", "es"),
                     counted(report.records.runs.size(), "run"));
}

std::string sightings_text(const Bug& bug) {
  return fmt::format("{} in {}, last on {}", counted(bug.reported.occurrences, "time"),
                     counted(bug.runs, "run"), utc_text(bug.last_seen));
}

std::string versions_text(const NamedTexts& versions) {
  std::vector<std::string> parts;
  for (const auto& [name, version] : versions)
    parts.insert(name == "warpfuzz" ? parts.begin() : parts.end(), fmt::format("{} {}", name, version));
  return join(parts, ", ");
}

std::string target_title(const std::string& target) { return target.empty() ? "warpfuzz run" : target; }

}  // namespace warpfuzz
