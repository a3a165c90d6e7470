#include "reports/records/writer.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "model/library_headers.hpp"
#include "reports/output/json.hpp"
#include "reports/records/project_paths.hpp"
#include "reports/records/pruning.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

constexpr double kSecondsBetweenSaves = 2;
/// On a slow file system, saving takes no more than this part of the time.
constexpr double kShareForSaving = 0.01;
constexpr size_t kMaxPoints = 200;
constexpr size_t kMaxSourceBytes = size_t{4} << 20;

/// Keeps the first and the last.
void drop_every_second(std::vector<CoveragePoint>& points) {
  std::vector<CoveragePoint> kept;
  for (size_t i = 0; i < points.size(); ++i) {
    if (i % 2 == 0 || i + 1 == points.size()) kept.push_back(points[i]);
  }
  points = std::move(kept);
}

}  // namespace

RecordWriter::RecordWriter(RecordSettings settings, std::function<void(const std::string&)> warn)
    : settings_(std::move(settings)), warn_(std::move(warn)) {
  std::error_code ignored;
  working_folder_ = fs::current_path(ignored);
  run_ = {.origin = {fresh_run_id(settings_.command), settings_.command, host_name(), settings_.versions},
          .pid = static_cast<uint64_t>(getpid()),
          .seed = settings_.seed,
          .started = time_now()};
  retrials_.origin = run_.origin;
}

void RecordWriter::add_finding(const ReportedFinding& reported) {
  if (settings_.out_folder.empty()) return;
  const std::lock_guard lock(mutex_);
  FindingRecord record = {.origin = run_.origin,
                          .time = time_now(),
                          .saved_case = keep_case(reported.case_path),
                          .working_folder = working_folder_,
                          .program = settings_.program,
                          .replay_options = settings_.replay_options};
  ReportedFinding portable = reported;
  if (!portable.case_path.empty()) portable.case_path = portable.replay_command = "";
  for (Site& site : portable.finding.sites) {
    for (SourceFrame& frame : site.stack) frame.file = keep_source(frame.file, record.sources);
  }
  record.finding = reported_finding_to_json(portable);
  queue(kFindingRecords, fmt::format("{}-{}.json", bug_name(reported), run_id()), record_to_json(record));
  write_queued();
}

std::vector<StoredFinding>& RecordWriter::earlier_findings() {
  if (earlier_findings_) return *earlier_findings_;
  std::vector<std::string> damaged;
  try {
    return earlier_findings_.emplace(read_findings(settings_.out_folder, damaged));
  } catch (const Refusal& refusal) {
    warn_(fmt::format("no finding will be marked as fixed: {}", refusal.what()));
    return earlier_findings_.emplace();
  }
}

void RecordWriter::add_retrial(const Retrial& retrial) {
  if (settings_.out_folder.empty()) return;
  const std::lock_guard lock(mutex_);
  RetrialContext context = {"", working_folder_, settings_.replay_options};
  bool has_news = false;
  for (StoredFinding& stored : earlier_findings()) {
    if (stored.fixed || stored.record.origin.run == run_id() || stored.reported.target != retrial.target)
      continue;
    if (context.case_id.empty()) context.case_id = describe_case(read_if_present(retrial.case_path)).id;
    if (shows_fixed(retrial, context, stored, source_lines_)) {
      stored.fixed = time_now();
      retrials_.fixed.push_back(stored.record.name);
      has_news = true;
    } else if (const std::string verdict = gpu_verdict(retrial, context, stored); !verdict.empty()) {
      keep_stronger(retrials_.on_gpu[stored.record.name], verdict);
      has_news = true;
    }
  }
  if (!has_news) return;
  retrials_.time = time_now();
  queue(kRetrialRecords, run_id() + ".json", record_to_json(retrials_));
  write_queued();
}

void RecordWriter::update(const std::string& target, const std::function<void(TargetRecord&)>& change) {
  if (settings_.out_folder.empty()) return;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(run_.targets, target, &TargetRecord::target);
  TargetRecord& record =
      found != run_.targets.end() ? *found : run_.targets.emplace_back(TargetRecord{target});
  change(record);
  extend_timeline(record);
  if (age_.seconds() >= next_save_) save_run();
}

void RecordWriter::set_extra(JsonFields extra) {
  if (settings_.out_folder.empty()) return;
  const std::lock_guard lock(mutex_);
  run_.extra = std::move(extra);
  if (age_.seconds() >= next_save_) save_run();
}

void RecordWriter::set_mutants(std::vector<MutantResult> mutants) {
  const std::lock_guard lock(mutex_);
  run_.mutants = std::move(mutants);
}

std::string RecordWriter::finish(bool interrupted, const FindingLog& log, const LineCoverage& unlaunched,
                                 const std::vector<std::string>& problems) {
  if (settings_.out_folder.empty()) return "";
  // A missing barrier may have shown more of its races since it was recorded.
  for (const ReportedFinding& reported : log.findings()) {
    if (!reported.same_cause.empty()) add_finding(reported);
  }
  const std::lock_guard lock(mutex_);
  run_.finished = true;
  run_.interrupted = interrupted;
  run_.suppressed = log.suppressed();
  for (const auto& [name, places] : log.tolerated()) run_.tolerated[name] = places.size();
  run_.problems = problems;
  run_.unlaunched = unlaunched;
  save_run();
  prune_records(settings_.out_folder);
  return queued_.empty() ? "" : "the records are not whole: " + failure_;
}

/// There is a point for each rise in coverage, and a last one that follows the counts.
void RecordWriter::extend_timeline(TargetRecord& target) const {
  const CoveragePoint now = {std::round(age_.seconds() * 1000) / 1000, count_named(target.counts, "cases"),
                             target.lines.reached(), count_named(target.counts, "edges")};
  std::vector<CoveragePoint>& points = target.timeline;
  const auto is_level = [&](const CoveragePoint& point) {
    return point.lines == now.lines && point.edges == now.edges;
  };
  const CoveragePoint last = points.empty() ? CoveragePoint{} : points.back();
  if (is_level(last) && last.cases == now.cases) return;
  if (points.size() >= 2 && is_level(points[points.size() - 2]) && is_level(last)) points.pop_back();
  points.push_back(now);
  if (points.size() > kMaxPoints) drop_every_second(points);
}

LineCoverage RecordWriter::relocated(const LineCoverage& coverage, NamedTexts& copies) {
  LineCoverage portable;
  for (const auto& [file, lines] : coverage.files()) {
    const std::string path = keep_source(file, copies);
    for (const auto& [line, reached] : lines) portable.add(path, line, reached);
  }
  for (const auto& [kernel, launched] : coverage.kernels())
    portable.add({keep_source(kernel.file, copies), kernel.name, kernel.line}, launched);
  return portable;
}

void RecordWriter::queue_vanished_files() {
  for (const auto& [path, content] : files_) {
    std::error_code unknown;
    if (!fs::exists(fs::path(settings_.out_folder) / path, unknown)) queued_.insert(path);
  }
}

void RecordWriter::save_run() {
  const double before = age_.seconds();
  RunRecord portable = run_;
  portable.updated = portable.started + before;
  for (TargetRecord& target : portable.targets) target.lines = relocated(target.lines, portable.sources);
  portable.unlaunched = relocated(run_.unlaunched, portable.sources);
  for (MutantResult& result : portable.mutants)
    result.mutant.file = keep_source(result.mutant.file, portable.sources);
  queue_vanished_files();
  queue(kRunRecords, run_id() + ".json", record_to_json(portable));
  write_queued();
  next_save_ = age_.seconds() + std::max(kSecondsBetweenSaves, (age_.seconds() - before) / kShareForSaving);
}

/// Returns the path for the records. The copy lets a report show the lines as they were, on any machine.
std::string RecordWriter::keep_source(const std::string& recorded, NamedTexts& copies) {
  if (recorded.empty() || is_library_header(recorded)) return recorded;
  const auto [entry, is_new] = sources_.try_emplace(recorded);
  Source& source = entry->second;
  if (is_new) {
    const ProjectFile file = locate_source(recorded);
    std::string text = read_if_present(file.location, kMaxSourceBytes);
    source = {file.path, text.empty() ? "" : content_name(text)};
    if (!text.empty()) queue(kSourceCopies, source.copy, std::move(text));
    if (!source.copy.empty() && !read_source_copy(settings_.out_folder, source.copy).empty())
      queued_.erase(fs::path(kSourceCopies) / source.copy);
  }
  if (!source.copy.empty()) copies[source.path] = source.copy;
  return source.path;
}

/// A copy has no case file's extension, so that commands which are given the whole folder pass it by.
CaseReference RecordWriter::keep_case(const std::string& path) {
  std::string text = read_if_present(path);
  if (text.empty()) return {};
  CaseReference reference = describe_case(text);
  reference.kept = path_within(path, settings_.out_folder);
  if (!reference.kept.empty()) {
    files_[reference.kept] = std::move(text);
    return reference;
  }
  reference.original = absolute_path(path);
  reference.kept = fs::path(kCaseCopies) / reference.id;
  queue(kCaseCopies, reference.id, std::move(text));
  return reference;
}

void RecordWriter::queue(std::string_view folder, const std::string& name, std::string content) {
  const std::string path = fs::path(folder) / name;
  files_[path] = std::move(content);
  queued_.insert(path);
}

/// Cases and copies go first, so that a reader of a record finds what it refers to.
void RecordWriter::write_queued() {
  constexpr std::array kRecords = {kFindingRecords, kRetrialRecords, kRunRecords};
  std::vector<std::string> paths(queued_.begin(), queued_.end());
  std::ranges::stable_partition(paths, [&](const std::string& path) {
    return std::ranges::none_of(kRecords, [&](std::string_view folder) { return path.starts_with(folder); });
  });
  for (const std::string& path : paths) {
    try {
      write_file_atomically(fs::path(settings_.out_folder) / path, files_.at(path));
      queued_.erase(path);
    } catch (const Refusal& refusal) {
      if (failure_.empty()) warn_(fmt::format("'report' may miss this run: {}", refusal.what()));
      failure_ = refusal.what();
    }
  }
}

}  // namespace warpfuzz
