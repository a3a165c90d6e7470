// These formats hold counts and verdicts for other programs.

#include <fmt/core.h>

#include <algorithm>

#include "model/function_names.hpp"
#include "reports/documents/documents.hpp"
#include "reports/output/json.hpp"
#include "reports/output/junit.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

JsonFields summary_fields(const Report& report) {
  const std::vector<RunRecord>& runs = report.records.runs;
  uint64_t suppressed = 0;
  for (const RunRecord& run : runs) suppressed = std::max(suppressed, run.suppressed);
  std::vector<std::string> fixed;
  fixed.reserve(report.fixed.size());
  for (const BugEntry& entry : report.fixed) fixed.push_back(entry.reported().signature);
  return {{"suppressed", suppressed},

          {"seed", runs.empty() ? 0 : runs.back().seed},
          {"interrupted", !runs.empty() && runs.back().interrupted},
          {"errors", report.problems},
          {"runs", uint64_t{runs.size()}},
          {"fixed_signatures", fixed},
          {"damaged_records", report.records.damaged}};
}

std::vector<JsonFields> tolerated_fields(const Report& report) {
  NamedCounts most;
  for (const RunRecord& run : report.records.runs) {
    for (const auto& [name, places] : run.tolerated) most[name] = std::max(most[name], places);
  }
  std::vector<JsonFields> fields;
  for (const auto& [name, places] : most) fields.push_back({{"tolerance", name}, {"places", places}});
  return fields;
}

/// lcov ends a function's name at a comma, and needs each name to be unique.
std::string lcov_functions(const LineCoverage& coverage, const std::string& path) {
  std::map<std::string, std::pair<uint32_t, bool>> functions;
  for (const auto& [kernel, launched] : coverage.kernels()) {
    if (kernel.file != path) continue;
    std::string name = printable(instance_name(kernel.name));
    std::ranges::replace(name, ',', ';');
    if (functions.contains(name)) name = fmt::format("{} at line {}", name, kernel.line);
    functions[name] = {kernel.line, launched};
  }
  std::string places;
  std::string counts;
  size_t hit = 0;
  for (const auto& [name, function] : functions) {
    places += fmt::format("FN:{},{}\n", function.first, name);
    counts += fmt::format("FNDA:{:d},{}\n", function.second, name);
    hit += function.second ? 1 : 0;
  }
  return functions.empty() ? "" : fmt::format("{}{}FNF:{}\nFNH:{}\n", places, counts, functions.size(), hit);
}

}  // namespace

std::string report_to_json(Report& report) {
  std::vector<JsonFields> targets;
  for (const auto& [name, summary] : report.targets) {
    const TargetRecord& total = summary.total;
    JsonFields& fields = targets.emplace_back(JsonFields{{"target", name}});
    append(fields, work_fields(total.counts, total.seconds, total.lines));
    if (!total.error.empty()) fields.emplace_back("error", total.error);
  }
  JsonResults results = {"report",
                         {},
                         summary_fields(report),
                         {{"known", {}}, {"tolerated", tolerated_fields(report)}, {"targets", targets}}};
  for (const BugEntry& entry : report.open) results.findings.push_back(entry.reported());
  append(results.fields, work_fields(report.counts, report.seconds, report.lines));
  return results_to_json(results);
}

std::string report_to_junit(Report& report) {
  std::vector<JunitTest> tests;
  for (const auto& [name, summary] : report.targets) {
    JunitTest& test =
        tests.emplace_back(JunitTest{target_title(name), summary.total.seconds, summary.total.error});
    for (BugEntry& entry : report.open) {
      if (entry.reported().target == name) test.add(entry.reported(), entry.sources);
    }
  }
  for (const std::string& problem : report.problems) tests.push_back({"warpfuzz", 0, problem});
  for (const std::string& reason : report.records.damaged)
    tests.push_back({"warpfuzz", 0, "left out " + reason});
  const std::vector<RunRecord>& runs = report.records.runs;
  return runs.empty() ? tests_to_junit(tests, 0, "")
                      : tests_to_junit(tests, runs.back().started, runs.back().origin.host);
}

std::string report_to_lcov(Report& report) {
  std::string text;
  for (const auto& [path, lines] : report.lines.files()) {
    text += fmt::format("TN:warpfuzz\nSF:{}\n", printable(path));
    text += lcov_functions(report.lines, path);
    size_t hit = 0;
    for (const auto& [line, reached] : lines) {
      text += fmt::format("DA:{},{:d}\n", line, reached);
      hit += reached ? 1 : 0;
    }
    text += fmt::format("LF:{}\nLH:{}\nend_of_record\n", lines.size(), hit);
  }
  return text;
}

}  // namespace warpfuzz
