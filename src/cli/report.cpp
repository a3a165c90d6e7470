#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

#include "cli/command.hpp"
#include "cli/common_options.hpp"
#include "harness/session/console.hpp"
#include "reports/documents/documents.hpp"
#include "support/files.hpp"

namespace warpfuzz {
namespace {

struct Format {
  std::string_view name;
  /// An output file with this extension takes the format if none is named.
  std::string_view extension;
  std::string (*write)(Report&);
};

constexpr std::array kFormats = {
    Format{"markdown", ".md", report_to_markdown}, Format{"html", ".html", report_to_html},
    Format{"json", ".json", report_to_json},       Format{"sarif", ".sarif", report_to_sarif},
    Format{"junit", ".xml", report_to_junit},      Format{"lcov", ".info", report_to_lcov},
};
constexpr std::string_view kFormatNames = "markdown|html|json|sarif|junit|lcov";

struct ReportOptions {
  std::vector<std::string> folders;
  const Format* format = nullptr;
  std::string path;
  std::string json_path;
};

const Format& format_named(const std::string& name) {
  const auto* found = std::ranges::find(kFormats, name, &Format::name);
  if (found == kFormats.end()) throw Refusal(fmt::format("expected {}, not '{}'", kFormatNames, name));
  return *found;
}

const Format& format_for(const std::string& path) {
  const auto* found =
      std::ranges::find_if(kFormats, [&](const Format& format) { return path.ends_with(format.extension); });
  return found == kFormats.end() ? kFormats.front() : *found;
}

Records load_records(const ReportOptions& options, const std::string& program) {
  if (options.folders.size() > 1)
    throw Refusal("a report is of one folder; to merge several, copy them over each other");
  const std::string folder = options.folders.empty() ? std::string(kDefaultOutFolder) : options.folders[0];
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder, ignored))
    throw Refusal(fmt::format("there is no folder {}; name the --out of an earlier command", folder));
  Records records = read_records(folder, program);
  for (const std::string& reason : records.damaged) Console().warn("skipping " + reason);
  if (records.runs.empty() && records.bugs.empty()) {
    throw Refusal(
        fmt::format("{} holds no record of a run; name the --out of an earlier command, or replay its cases "
                    "with this folder as --out",
                    folder));
  }
  return records;
}

void deliver(const std::string& text, const std::string& path) {
  if (!path.empty() && path != "-") return write_file_atomically(path, text);
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw Refusal(fmt::format("cannot write the report: {}", std::strerror(errno)));
}

int write_report(const ReportOptions& options, const std::string& program) {
  const Format& format = options.format != nullptr ? *options.format : format_for(options.path);
  const Records records = load_records(options, program);
  if (options.path != "-") require_writable(options.path);
  require_writable(options.json_path);
  Report report = make_report(records);
  // A damaged record may be that of a finding.
  int status = records.damaged.empty() ? kExitClean : kExitRefused;
  try {
    if (format.name == "markdown" || format.name == "html") write_input_files(report);
  } catch (const Refusal& refusal) {
    Console().warn(fmt::format("the inputs are not saved as files: {}", refusal.what()));
    status = kExitRefused;
  }
  if (format.name == "lcov" && report.lines.total() == 0)
    Console().warn("the runs have counted no kernel lines");
  deliver(format.write(report), options.path);
  if (!options.json_path.empty()) write_file_atomically(options.json_path, report_to_json(report));
  if (!options.path.empty() && options.path != "-")
    Console().warn(fmt::format("wrote {}: {}", options.path, bugs_tally(report)));
  return status;
}

}  // namespace

Action declare_report(OptionList& options) {
  const auto chosen = std::make_shared<ReportOptions>();
  options.operands("DIR", "The --out of earlier commands (default: warpfuzz-out)", chosen->folders);
  options.value("--format", std::string(kFormatNames), "Default: by the extension of -o, or else markdown",
                [chosen](const std::string& name) { chosen->format = &format_named(name); });
  options.value("-o,--output", "FILE", "Where to write it (default: standard output)", chosen->path);
  options.value("--out", "DIR", "The same as the operand",
                [chosen](const std::string& folder) { chosen->folders.push_back(folder); });
  options.value("--json", "FILE", "Write the report as JSON too", chosen->json_path);
  return [chosen](const std::string& program) { return write_report(*chosen, program); };
}

}  // namespace warpfuzz
