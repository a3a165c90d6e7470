#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "model/function_names.hpp"
#include "reports/documents/documents.hpp"
#include "reports/documents/escapes.hpp"
#include "reports/output/json_support.hpp"
#include "reports/output/text.hpp"
#include "reports/signature.hpp"
#include "support/files.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

using Json = nlohmann::json;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kProjectRoot = "%SRCROOT%";

std::string_view meaning_of(FindingKind kind) {
  switch (kind) {
    case FindingKind::WrongResult: return "A result differs from the oracle or breaks the property.";
    case FindingKind::OutOfBounds: return "An access lies outside the object that its pointer came from.";
    case FindingKind::UseAfterFree: return "Memory is used or freed after it was freed.";
    case FindingKind::Misaligned: return "An address is not aligned to the size of its access.";
    case FindingKind::IndexOverflow: return "A 32-bit offset overflowed on its way into an address.";
    case FindingKind::UninitializedRead: return "A result depends on memory that nothing wrote.";
    case FindingKind::DataRace: return "Threads of one launch make conflicting accesses in no fixed order.";
    case FindingKind::StreamRace:
      return "Streams, or the host and a stream, do conflicting work in no fixed order.";
    case FindingKind::ManagedAccess: return "The host touched managed memory that the device owned.";
    case FindingKind::SyncMisuse: return "A barrier or a warp mask does not match the threads that arrive.";
    case FindingKind::Hang: return "Threads are deadlocked, or loop without progress.";
    case FindingKind::InvalidLaunch: return "The device refuses a launch.";
    case FindingKind::DeviceAssert: return "An assertion failed or a trap was taken in a kernel.";
    case FindingKind::Crash: return "The host code died.";
    case FindingKind::IllegalAddress: return "A GPU reported a bad address.";
    case FindingKind::Leak: return "Device memory is never freed.";
  }
  return "";
}

/// In SARIF's plain text, braces mark placeholders and "[text](target)" is a link.
Json message_of(std::string_view text) {
  std::vector<std::string> lines;
  for (const std::string_view line : split_lines(text)) {
    std::string& escaped = lines.emplace_back();
    for (const char c : printable(line)) {
      if (c == '(' && escaped.ends_with(']')) escaped += ' ';
      escaped.append(c == '{' || c == '}' ? 2 : 1, c);
    }
  }
  Json message;
  message["text"] = join(lines, "\n");
  return message;
}

Json artifact_at(const std::string& path) {
  Json artifact;
  artifact["uri"] = path_to_uri(path);
  if (!path.starts_with('/')) artifact["uriBaseId"] = kProjectRoot;
  return artifact;
}

Json location_of(const SourceFrame& frame, SourceLines& sources) {
  Json location = Json::object();
  if (!frame.function.empty()) {
    Json& function = location["logicalLocations"][0];
    function["fullyQualifiedName"] = printable(instance_name(frame.function));
    function["kind"] = "function";
  }
  if (frame.file.empty()) return location;
  Json& physical = location["physicalLocation"];
  physical["artifactLocation"] = artifact_at(frame.file);
  if (frame.line == 0) return location;
  physical["region"]["startLine"] = frame.line;
  const std::vector<std::string>& lines = sources.lines(frame.file);
  if (frame.line <= lines.size()) physical["region"]["snippet"]["text"] = lines[frame.line - 1];
  return location;
}

/// GitHub rejects the whole file if one result has no physical location. If there is no source line, the case
/// file stands in, or else the finding's own record.
Json main_location(BugEntry& entry, const std::string& out_folder) {
  const ReportedFinding& reported = entry.reported();
  for (const Site& site : reported.finding.sites) {
    const SourceFrame* frame = blamed_frame(site);
    if (frame != nullptr && frame->line != 0 && !frame->file.empty())
      return location_of(*frame, entry.sources);
  }
  const std::string record =
      fmt::format("{}/{}/{}.json", out_folder, kFindingRecords, entry.bug->record.name);
  Json location = location_of(
      {reported.finding.kernel, reported.case_path.empty() ? short_path(record) : reported.case_path},
      entry.sources);
  location["physicalLocation"]["region"]["startLine"] = 1;
  return location;
}

void add_sites(Json& result, BugEntry& entry) {
  size_t number = 0;
  for (const Site& site : entry.reported().finding.sites) {
    const SourceFrame* blamed = blamed_frame(site);
    if (blamed == nullptr) continue;
    // The number keeps two sites with one role and line apart, as the schema demands.
    const Json message = message_of(fmt::format("{}. {}", ++number, site.role));
    Json related = location_of(*blamed, entry.sources);
    related["id"] = number;
    related["message"] = message;
    if (number > 1 && related.contains("physicalLocation") && blamed->line != 0)
      result["relatedLocations"].push_back(related);
    Json stack;
    stack["message"] = message;
    for (size_t i = 0; i < site.stack.size(); ++i)
      stack["frames"][i]["location"] = location_of(site.stack[i], entry.sources);
    result["stacks"].push_back(stack);
  }
}

Json result_of(BugEntry& entry, const std::string& out_folder) {
  const ReportedFinding& reported = entry.reported();
  std::string text = fmt::format("{} in {}: {}", kind_text(reported.finding), target_title(reported.target),
                                 reported.finding.message);
  for (const Fact& fact : facts_of(reported)) text += fmt::format("\n{}: {}", fact.name, fact.value);
  Json result;
  result["ruleId"] = name_of(reported.finding.kind);
  result["ruleIndex"] = static_cast<int>(reported.finding.kind);
  result["level"] = reported.finding.unproven || reported.flaky ? "warning" : "error";
  result["message"] = message_of(text);
  result["locations"][0] = main_location(entry, out_folder);
  add_sites(result, entry);
  result["partialFingerprints"]["warpfuzzSignature/v1"] = bug_name(reported);
  result["properties"]["signature"] = reported.signature;
  result["properties"]["target"] = reported.target;
  result["properties"]["case"] = reported.case_path;
  result["properties"]["replay"] = reported.replay_command;
  return result;
}

Json driver_of(const Report& report) {
  Json driver;
  driver["name"] = "warpfuzz";
  const std::vector<RunRecord>& runs = report.records.runs;
  if (!runs.empty() && runs.back().origin.versions.contains("warpfuzz"))
    driver["version"] = runs.back().origin.versions.at("warpfuzz");
  for (size_t number = 0; number < kFindingKindCount; ++number) {
    const auto kind = static_cast<FindingKind>(number);
    Json& rule = driver["rules"][number];
    rule["id"] = name_of(kind);
    rule["shortDescription"]["text"] = rule["fullDescription"]["text"] = meaning_of(kind);
    rule["help"]["text"] =
        fmt::format("{} The result's replay command runs the failing case again.", meaning_of(kind));
    rule["defaultConfiguration"]["level"] = "error";
  }
  return driver;
}

Json invocation_of(const Report& report) {
  Json invocation;
  invocation["executionSuccessful"] = report.problems.empty() && report.records.damaged.empty();
  const auto notify = [&](const char* level, const std::string& text) {
    Json notification;
    notification["level"] = level;
    notification["message"] = message_of(text);
    invocation["toolExecutionNotifications"].push_back(notification);
  };
  for (const auto& [name, summary] : report.targets) {
    if (summary.total.error.empty()) continue;
    invocation["executionSuccessful"] = false;
    notify("error", fmt::format("{} was not fully tested: {}", target_title(name), summary.total.error));
  }
  for (const std::string& problem : report.problems) notify("error", problem);
  for (const std::string& reason : report.records.damaged) notify("error", "left out " + reason);
  return invocation;
}

}  // namespace

std::string report_to_sarif(Report& report) {
  Json log;
  log["$schema"] = kSchema;
  log["version"] = "2.1.0";
  Json& run = log["runs"][0];
  run["tool"]["driver"] = driver_of(report);
  run["originalUriBaseIds"][kProjectRoot]["description"]["text"] = "The root of the project.";
  run["invocations"][0] = invocation_of(report);
  run["results"] = Json::array();
  for (BugEntry& entry : report.open) run["results"].push_back(result_of(entry, report.records.folder));
  return dump_json(log, 2) + "\n";
}

}  // namespace warpfuzz
