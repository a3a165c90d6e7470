#include <fmt/core.h>

#include <algorithm>

#include "reports/documents/documents.hpp"
#include "reports/documents/page_parts.hpp"
#include "reports/output/coverage_text.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kRunsListed = 50;

std::string tile(std::string_view value, std::string_view caption, std::string_view classes = "") {
  return fmt::format("<div class=\"tile {}\"><b>{}</b><span>{}</span></div>\n", classes, value, caption);
}

std::string tiles(const Report& report) {
  std::string html =
      tile(with_commas(report.open.size()), report.open.size() == 1 ? "open finding" : "open findings",
           report.open.empty() ? "good" : "bad");
  if (!report.fixed.empty()) html += tile(with_commas(report.fixed.size()), "fixed", "good");
  html += tile(with_commas(count_named(report.counts, "cases")), "cases");
  html += tile(with_commas(count_named(report.counts, "launches")), "launches");
  if (const uint64_t total = report.lines.total(); total > 0) {
    html += tile(lines_percent(report.lines), fmt::format("of {} reached", counted(total, "kernel line")));
  }
  return fmt::format("<div class=\"tiles\">\n{}</div>\n", html);
}

std::string warnings(const Report& report) {
  std::string html;
  for (const auto& [name, summary] : report.targets) {
    if (summary.total.error.empty()) continue;
    html += fmt::format("<li><b>{}</b> was not fully tested: {}</li>\n", markup_text(target_title(name)),
                        markup_text(summary.total.error));
  }
  for (const std::string& problem : report.problems)
    html += fmt::format("<li>{}</li>\n", markup_text(problem));
  for (const std::string& reason : report.records.damaged)
    html += fmt::format("<li>A damaged record was left out: {}</li>\n", markup_text(reason));
  return html.empty() ? "" : fmt::format("<ul class=\"warnings\">\n{}</ul>\n", html);
}

/// The cells are markup. A heading that starts with a blank is over numbers.
std::string table(const std::vector<std::string>& headings,
                  const std::vector<std::vector<std::string>>& rows) {
  const auto row_of = [&](const std::vector<std::string>& cells, std::string_view tag) {
    std::string html = "<tr>";
    for (size_t i = 0; i < std::min(cells.size(), headings.size()); ++i)
      html += fmt::format("<{0}{1}>{2}</{0}>", tag, headings[i].starts_with(' ') ? " class=\"number\"" : "",
                          cells[i]);
    return html + "</tr>\n";
  };
  std::string body;
  for (const std::vector<std::string>& row : rows) body += row_of(row, "td");
  return fmt::format(
      "<div class=\"card scrolls\"><table>\n<thead>{}</thead>\n<tbody>\n{}</tbody></table></div>\n",
      row_of(headings, "th"), body);
}

std::string verdict(const Report& report, const TargetRecord& target) {
  const auto findings = static_cast<uint64_t>(std::ranges::count_if(
      report.open, [&](const BugEntry& entry) { return entry.reported().target == target.target; }));
  if (findings > 0) return fmt::format("<span class=\"badge bad\">{}</span>", counted(findings, "finding"));
  if (!target.error.empty()) return "<span class=\"badge warn\">not fully tested</span>";
  const bool ran = count_named(target.counts, "cases") + count_named(target.counts, "launches") > 0;
  return ran ? "<span class=\"badge good\">ok</span>" : "<span class=\"badge\">not run</span>";
}

std::string targets_section(const Report& report) {
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, summary] : report.targets) {
    const TargetRecord& total = summary.total;
    const auto count = [&](std::string_view counted_name) {
      return with_commas(count_named(total.counts, counted_name));
    };
    rows.push_back({"<code>" + markup_text(target_title(name)) + "</code>", verdict(report, total),
                    count("cases"), count("rejected"), count("skipped"), count("launches"),
                    coverage_bar(total.lines.reached(), total.lines.total())});
  }
  return "<section id=\"targets\"><h2>Targets</h2>\n" +
         table({"target", "verdict", " cases", " rejected", " skipped", " launches", "lines reached"}, rows) +
         "</section>\n";
}

std::vector<std::string> run_row(const RunRecord& run) {
  const char* state = !run.finished ? "running, or killed" : run.interrupted ? "interrupted" : "finished";
  return {utc_text(run.started),
          markup_text(run.origin.command),
          markup_text(run.origin.host),
          state,
          std::to_string(run.seed),
          with_commas(cases_of(run)),
          fmt::format("{:.1f} s", run.updated - run.started)};
}

std::string runs_section(const Report& report) {
  const std::vector<RunRecord>& runs = report.records.runs;
  std::vector<std::vector<std::string>> rows;
  for (size_t i = 0; i < std::min(runs.size(), kRunsListed); ++i)
    rows.push_back(run_row(runs[runs.size() - 1 - i]));
  const std::string note =
      runs.size() > rows.size()
          ? fmt::format("<p class=\"note\">The last {} of {}.</p>\n", rows.size(), with_commas(runs.size()))
          : "";
  return "<section id=\"runs\"><h2>Runs</h2>\n" + note +
         table({"started", "command", "host", "state", " seed", " cases", " time"}, rows) + "</section>\n";
}

}  // namespace

std::string report_to_html(Report& report) {
  const std::vector<RunRecord>& runs = report.records.runs;
  return fmt::format(
      R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>warpfuzz: {}</title>
<style>
{}</style>
</head>
<body>
<header><h1>warpfuzz <span>report</span></h1>
<nav><a href="#findings">Findings</a><a href="#targets">Targets</a><a href="#coverage">Coverage</a>{}
<a href="#timelines">Over time</a><a href="#generators">Generators</a><a href="#runs">Runs</a></nav></header>
<main>
{}{}{}{}{}{}{}{}{}</main>
<footer>{}</footer>
<script>
{}</script>
</body>
</html>
)",
      bugs_tally(report), page_style(), report.mutants.empty() ? "" : "<a href=\"#mutants\">Mutants</a>",
      tiles(report), warnings(report), findings_section(report), targets_section(report),
      coverage_section(report), mutants_section(report), timelines_section(report),
      generators_section(report), runs_section(report),
      runs.empty() ? "" : markup_text(versions_text(runs.back().origin.versions)), page_script());
}

}  // namespace warpfuzz
