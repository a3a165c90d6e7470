#include "reports/records/reader.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <tuple>

#include "reports/output/json.hpp"
#include "reports/records/bug_groups.hpp"
#include "reports/records/project_paths.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxFileBytes = size_t{1} << 30;

using ReadRecord = std::function<void(const std::string& name, const std::string& text)>;

void read_one(const std::string& path, std::vector<std::string>& damaged, const ReadRecord& read) {
  try {
    std::error_code ignored;
    if (!fs::is_regular_file(path, ignored)) throw Refusal("it is no regular file");
    read(fs::path(path).stem(), read_file(path, kMaxFileBytes));
  } catch (const NewerFormat& newer) {
    throw NewerFormat(fmt::format("{}: {}", path, newer.what()));
  } catch (const Refusal& refusal) {
    // Another command may have pruned it since the folder was listed.
    std::error_code unknown;
    if (fs::symlink_status(path, unknown).type() != fs::file_type::not_found)
      damaged.push_back(fmt::format("{}: {}", path, refusal.what()));
  }
}

void read_each(const fs::path& folder, std::vector<std::string>& damaged, const ReadRecord& read) {
  for (const std::string& path : record_files(folder)) read_one(path, damaged, read);
}

/// A solid case beats a flaky one, and a small one a large one. Then `minimize` knows best, and then the
/// latest.
bool is_better(const StoredFinding* a, const StoredFinding* b) {
  const auto rank = [](const StoredFinding* stored) {
    const FindingRecord& record = stored->record;
    return std::tuple(record.saved_case.id.empty(), stored->reported.flaky.has_value(),
                      record.saved_case.size, record.saved_case.magnitude,
                      record.origin.command != "minimize", -record.time);
  };
  return rank(a) < rank(b);
}

/// One command may have learnt of a case what another did not, such as whether the schedule matters.
ReportedFinding all_known_of(const StoredFinding& best, const StoredFindings& stored_findings) {
  std::string json = "{}";
  for (const StoredFinding* stored : stored_findings) {
    const std::string& id = stored->record.saved_case.id;
    if (!id.empty() && id == best.record.saved_case.id && stored->reported.gpu == best.reported.gpu)
      json = overlay_json(json, stored->record.finding);
  }
  ReportedFinding merged = reported_finding_from_json(overlay_json(json, best.record.finding));
  merged.flaky = best.reported.flaky;
  for (const StoredFinding* stored : stored_findings) keep_stronger(merged.on_gpu, stored->reported.on_gpu);
  return merged;
}

std::string case_path_of(const std::string& out_folder, const CaseReference& reference) {
  if (reference.kept.empty()) return "";
  const bool has_original =
      !reference.original.empty() && describe_case(read_if_present(reference.original)).id == reference.id;
  return short_path(has_original ? fs::path(reference.original) : fs::path(out_folder) / reference.kept);
}

std::string program_of(const FindingRecord& record, const std::string& fallback) {
  if (record.program.find('/') == std::string::npos) return record.program;
  const std::string path = short_path(fs::path(record.working_folder) / record.program);
  if (access(path.c_str(), X_OK) != 0) return fallback;
  return path.find('/') == std::string::npos ? "./" + path : path;
}

std::string replay_command_of(const Bug& bug, const std::string& program) {
  const FindingRecord& record = bug.record;
  const ReportedFinding& reported = bug.reported;
  std::error_code ignored;
  const bool folder_is_here = fs::is_directory(record.working_folder, ignored);
  if (reported.case_path.empty()) {
    if (reported.replay_command.empty() || !folder_is_here ||
        fs::equivalent(record.working_folder, ".", ignored))
      return reported.replay_command;
    return fmt::format("(cd {} && {})", shell_quote(record.working_folder), reported.replay_command);
  }
  std::vector<std::string> options = record.replay_options;
  for (size_t i = 0; folder_is_here && i < options.size(); ++i) {
    const bool follows_option =
        i > 0 && (options[i - 1] == "--suppressions" || options[i - 1] == "--baseline");
    // What follows "--" is a program, and its own arguments.
    if (i > 0 && options[i - 1] == "--") {
      if (options[i].find('/') == std::string::npos) break;
      options[i] = fs::path(".") / short_path(fs::path(record.working_folder) / options[i]);
      break;
    }
    if (follows_option || options[i].ends_with(".py"))
      options[i] = short_path(fs::path(record.working_folder) / options[i]);
  }
  return replay_command(program_of(record, program), reported.case_path, options);
}

/// A finding's record is written once, so its run's record has the later count.
uint64_t occurrences_of(const StoredFinding& stored, const std::vector<RunRecord>& runs) {
  for (const RunRecord& run : runs) {
    if (run.origin.run != stored.record.origin.run) continue;
    const auto target = std::ranges::find(run.targets, stored.reported.target, &TargetRecord::target);
    if (target != run.targets.end())
      return std::max(stored.reported.occurrences,
                      count_named(target->occurrences, stored.reported.signature));
  }
  return stored.reported.occurrences;
}

/// `minimize` names the findings that are only other views of a bug. One of those still counts if a later run
/// saw it without that bug.
bool is_explained(const StoredFinding& stored, const std::vector<StoredFinding>& all) {
  const auto run_saw = [&](const ReportedFinding& bug) {
    return std::ranges::any_of(all, [&](const StoredFinding& other) {
      return other.record.origin.run == stored.record.origin.run && other.reported.target == bug.target &&
             other.reported.signature == bug.signature;
    });
  };
  return stored.record.origin.command != "minimize" &&
         std::ranges::any_of(all, [&](const StoredFinding& cause) {
           const ReportedFinding& bug = cause.reported;
           return bug.target == stored.reported.target && bug.signature != stored.reported.signature &&
                  std::ranges::count(bug.related, stored.reported.signature) > 0 &&
                  (stored.record.time <= cause.record.time || run_saw(bug));
         });
}

/// A GPU's failure on a case of the emulator's is that bug's confirmation, whatever its kind.
bool is_confirmation(const StoredFinding& stored, const std::vector<StoredFinding>& all) {
  const std::string& id = stored.record.saved_case.id;
  return !stored.reported.gpu.empty() && !id.empty() &&
         std::ranges::any_of(all, [&](const StoredFinding& emulated) {
           return emulated.record.saved_case.id == id && !emulated.reported.on_gpu.empty() &&
                  stored.record.time <= emulated.fixed.value_or(stored.record.time);
         });
}

/// The best record may know only some of the findings that have its cause.
void gather_signatures(const StoredFindings& stored_findings, ReportedFinding& bug) {
  std::set<std::string> others;
  for (const StoredFinding* stored : stored_findings) {
    others.insert(stored->reported.signature);
    others.insert(stored->reported.same_cause.begin(), stored->reported.same_cause.end());
  }
  std::erase_if(others, [&](const std::string& other) { return starts_signature(other, bug.signature); });
  bug.same_cause.assign(others.begin(), others.end());
}

/// What has been seen fixed counts only if nothing else is left.
Bug merge_records(StoredFindings stored_findings, const Records& records, const std::string& program) {
  Bug bug;
  if (std::ranges::all_of(stored_findings,
                          [](const StoredFinding* stored) { return stored->fixed.has_value(); })) {
    bug.fixed = stored_findings.back()->fixed;
  } else {
    std::erase_if(stored_findings, [](const StoredFinding* stored) { return stored->fixed.has_value(); });
  }
  StoredFindings candidates = stored_findings;
  // A record of version 0.1 knows less of the bug than one with the whole signature does.
  std::erase_if(candidates, [&](const StoredFinding* stored) {
    const std::string& signature = stored->reported.signature;
    return std::ranges::any_of(stored_findings, [&](const StoredFinding* other) {
      return other->reported.signature.size() > signature.size() &&
             starts_signature(signature, other->reported.signature);
    });
  });
  const StoredFinding& best = **std::ranges::min_element(candidates, is_better);
  bug.reported = all_known_of(best, stored_findings);
  gather_signatures(stored_findings, bug.reported);
  bug.record = best.record;
  bug.last_seen = stored_findings.back()->record.time;
  bug.runs = stored_findings.size();
  bug.reported.occurrences = 0;
  for (const StoredFinding* stored : stored_findings)
    bug.reported.occurrences += occurrences_of(*stored, records.runs);
  bug.reported.case_path = case_path_of(records.folder, best.record.saved_case);
  bug.reported.replay_command = replay_command_of(bug, program);
  return bug;
}

}  // namespace

std::vector<std::string> record_files(const std::string& folder) {
  std::set<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.extension() == ".json" && !path.filename().native().starts_with('.')) paths.insert(path);
  }
  if (error && error != std::errc::no_such_file_or_directory)
    throw Refusal(fmt::format("cannot list {}: {}", folder, error.message()));
  return {paths.begin(), paths.end()};
}

std::vector<RunRecord> read_runs(const std::string& out_folder, std::vector<std::string>& damaged) {
  std::multimap<double, RunRecord> by_start;
  read_each(fs::path(out_folder) / kRunRecords, damaged, [&](const std::string&, const std::string& text) {
    RunRecord run;
    record_from_json(text, run);
    const double started = run.started;
    by_start.emplace(started, std::move(run));
  });
  std::vector<RunRecord> runs;
  for (auto& [started, run] : by_start) runs.push_back(std::move(run));
  return runs;
}

void visit_latest_runs(const std::string& out_folder, std::string_view command,
                       std::vector<std::string>& damaged,
                       const std::function<bool(const RunRecord&)>& visit) {
  std::vector<std::string> paths = record_files(fs::path(out_folder) / kRunRecords);
  for (bool wants_more = true; wants_more && !paths.empty(); paths.pop_back()) {
    const std::string name = fs::path(paths.back()).stem();
    if (const std::string_view named = command_in_run_id(name); !named.empty() && named != command) continue;
    read_one(paths.back(), damaged, [&](const std::string&, const std::string& text) {
      RunRecord run;
      record_from_json(text, run);
      if (run.origin.command == command) wants_more = visit(run);
    });
  }
}

std::vector<RetrialRecord> read_retrials(const std::string& out_folder, std::vector<std::string>& damaged) {
  std::vector<RetrialRecord> records;
  read_each(fs::path(out_folder) / kRetrialRecords, damaged,
            [&](const std::string&, const std::string& text) {
              RetrialRecord record;
              record_from_json(text, record);
              records.push_back(std::move(record));
            });
  return records;
}

std::vector<StoredFinding> read_findings(const std::string& out_folder, std::vector<std::string>& damaged) {
  std::map<std::string, double> fixed;
  NamedTexts on_gpu;
  for (const RetrialRecord& retrials : read_retrials(out_folder, damaged)) {
    for (const std::string& name : retrials.fixed) fixed.try_emplace(name, retrials.time);
    for (const auto& [name, verdict] : retrials.on_gpu) keep_stronger(on_gpu[name], verdict);
  }
  std::multimap<double, StoredFinding> by_time;
  read_each(fs::path(out_folder) / kFindingRecords, damaged,
            [&](const std::string& name, const std::string& text) {
              StoredFinding stored = {.record = {.name = name}};
              record_from_json(text, stored.record);
              stored.reported = reported_finding_from_json(stored.record.finding);
              stored.reported.on_gpu = on_gpu[name];
              if (fixed.contains(name)) stored.fixed = fixed[name];
              const double time = stored.record.time;
              by_time.emplace(time, std::move(stored));
            });
  std::vector<StoredFinding> stored_findings;
  for (auto& [time, stored] : by_time) stored_findings.push_back(std::move(stored));
  return stored_findings;
}

Records read_records(const std::string& out_folder, const std::string& program) {
  Records records = {.folder = out_folder};
  records.runs = read_runs(out_folder, records.damaged);
  const std::vector<StoredFinding> stored_findings = read_findings(out_folder, records.damaged);
  StoredFindings standing;
  for (const StoredFinding& stored : stored_findings) {
    if (!is_explained(stored, stored_findings) && !is_confirmation(stored, stored_findings))
      standing.push_back(&stored);
  }
  for (const StoredFindings& group : group_by_bug(standing))
    records.bugs.push_back(merge_records(group, records, program));
  return records;
}

std::string read_source_copy(const std::string& out_folder, const std::string& name) {
  const std::string text = read_if_present(fs::path(out_folder) / kSourceCopies / fs::path(name).filename());
  return content_name(text) == name ? text : "";
}

std::string read_kept_case(const std::string& out_folder, const CaseReference& reference) {
  const fs::path path = fs::path(out_folder) / reference.kept;
  const std::string text = path_within(path, out_folder).empty() ? "" : read_if_present(path);
  return describe_case(text).id == reference.id ? text : "";
}

}  // namespace warpfuzz
