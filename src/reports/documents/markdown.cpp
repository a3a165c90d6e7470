#include <fmt/core.h>

#include <algorithm>

#include "reports/documents/documents.hpp"
#include "reports/documents/escapes.hpp"
#include "reports/documents/excerpts.hpp"
#include "reports/output/coverage_text.hpp"
#include "reports/signature.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::string title_of(const ReportedFinding& reported) {
  const std::string kind = kind_text(reported.finding);
  return reported.target.empty() ? kind : fmt::format("{} in {}", kind, markdown_code(reported.target));
}

std::string message_part(const std::string& message) {
  if (message.find('\n') != std::string::npos) return markdown_block(message, "text");
  return message.empty() ? "" : markdown_text(message) + "\n\n";
}

std::string excerpt_part(const Excerpt& excerpt, uint32_t marked) {
  const size_t width = std::to_string(excerpt.first_line + excerpt.lines.size() - 1).size();
  std::string text;
  uint32_t number = excerpt.first_line;
  for (const std::string& line : excerpt.lines) {
    text += fmt::format("{} {:>{}} |{}{}\n", number == marked ? '>' : ' ', number, width,
                        line.empty() ? "" : " ", line);
    ++number;
  }
  return markdown_block(text, "cuda");
}

std::string site_part(const ShownSite& site) {
  std::string text = "**" + markdown_text(site.text.role) + "**";
  if (!site.text.thread.empty()) text += ", " + site.text.thread;
  if (!site.text.place.empty()) text += ", at " + markdown_code(site.text.place);
  for (const std::string& caller : site.text.callers) text += ", from " + markdown_code(caller);
  return text + "\n\n" +
         (site.excerpt.lines.empty() ? "" : excerpt_part(site.excerpt, site.text.frame->line));
}

std::string fact_part(const Fact& fact) {
  const std::vector<std::string_view> lines = split_lines(fact.value);
  std::string text = fmt::format("- **{}:**", fact.name);
  for (const std::string_view line : lines) text += (lines.size() > 1 ? "\n  - " : " ") + markdown_text(line);
  return text + "\n";
}

std::string wrong_cells_fact(const WrongCells& cells) {
  constexpr size_t kRunsNamed = 8;
  const auto cell = [&](uint64_t index) {
    return cells.rows == 1 || cells.cols == 0
               ? std::to_string(index)
               : fmt::format("({}, {})", index / cells.cols, index % cells.cols);
  };
  std::vector<std::string> places;
  for (size_t i = 0; i < std::min(cells.runs.size(), kRunsNamed); ++i) {
    const auto [start, length] = cells.runs[i];
    places.push_back(length == 1 ? cell(start)
                                 : fmt::format("{} to {}", cell(start), cell(start + length - 1)));
  }
  if (cells.runs.size() > kRunsNamed) places.emplace_back("and more");
  return fact_part({"wrong", fmt::format("{}: {}", wrong_cells_text(cells), join(places, ", "))});
}

std::string input_part(const BugEntry& entry) {
  const std::vector<std::string>& notes = entry.reported().input;
  if (notes.empty() && entry.files.empty()) return "";
  std::string text = "### Input\n\n" + (notes.empty() ? "" : markdown_block(join(notes, "\n"), "text"));
  for (const InputFile& file : entry.files) {
    text += fmt::format("{} is {}", markdown_code(file.input->name), summary_of(file.input->data));
    if (file.name.empty()) text += ", too large to keep as a file";
    if (!file.path.empty()) text += ", in " + markdown_code(file.path);
    const std::string content = short_input_text(file);
    text += content.empty() ? ".\n\n" : ":\n\n" + markdown_block(content, "text");
  }
  return text;
}

/// `export` takes what `replay` and `run` do, so its command is made from the one that replays.
std::string export_part(const ReportedFinding& reported) {
  const std::string& replay = reported.replay_command;
  const std::string_view verb = reported.case_path.empty() ? " run " : " replay ";
  // A quoted folder or program may hold the same word.
  size_t at = replay.find(verb);
  while (at != std::string::npos &&
         std::count(replay.begin(), replay.begin() + static_cast<ptrdiff_t>(at), '\'') % 2 != 0)
    at = replay.find(verb, at + 1);
  if (at == std::string::npos || !can_be_exported(reported.finding) || !reported.gpu.empty()) return "";
  const std::string choice =
      reported.case_path.empty() ? fmt::format("--signature {} ", shell_quote(reported.signature)) : "";
  return "This writes a reproducer that needs only nvcc:\n\n" +
         markdown_block(fmt::format("{} export -o reproducer {}{}", replay.substr(0, at), choice,
                                    replay.substr(at + verb.size())),
                        "sh");
}

std::string replay_part(const BugEntry& entry) {
  if (entry.reported().replay_command.empty()) return "";
  std::string command = "### Replay\n\n" + markdown_block(entry.reported().replay_command, "sh") +
                        export_part(entry.reported());
  const std::string content = short_case_text(entry);
  if (content.empty()) return command;
  return fmt::format("{}<details><summary>The case file</summary>\n\n{}</details>\n\n", command,
                     markdown_block(content, "text"));
}

std::string bug_part(BugEntry& entry) {
  const ReportedFinding& reported = entry.reported();
  std::string text = fmt::format("## {}\n\n{}", title_of(reported), message_part(reported.finding.message));
  for (const ShownSite& site : shown_sites(entry)) text += site_part(site);
  for (const Fact& fact : shown_facts(*entry.bug)) {
    text += fact_part(fact);
    if (fact.name == "actual" && reported.wrong_cells) text += wrong_cells_fact(*reported.wrong_cells);
  }
  return text + "\n" + input_part(entry) + replay_part(entry);
}

std::string list_part(std::string_view title, const std::vector<std::string>& items) {
  return items.empty() ? "" : fmt::format("## {}\n\n- {}\n\n", title, join(items, "\n- "));
}

std::string closing_part(const Report& report) {
  std::vector<std::string> fixed;
  std::vector<std::string> untested;
  std::vector<std::string> damaged;
  fixed.reserve(report.fixed.size());
  damaged.reserve(report.records.damaged.size());
  for (const BugEntry& entry : report.fixed) {
    fixed.push_back(fmt::format("{}, seen fixed on {}: {}", title_of(entry.reported()),
                                utc_text(entry.bug->fixed.value_or(0)),
                                markdown_code(entry.reported().signature)));
  }
  for (const auto& [name, summary] : report.targets) {
    if (!summary.total.error.empty())
      untested.push_back(
          fmt::format("{}: {}", markdown_code(target_title(name)), markdown_text(summary.total.error)));
  }
  for (const std::string& problem : report.problems) untested.push_back(markdown_text(problem));
  for (const std::string& reason : report.records.damaged) damaged.push_back(markdown_code(reason));
  return list_part("Fixed", fixed) + list_part("Not fully tested", untested) +
         list_part("Damaged records, left out", damaged);
}

}  // namespace

std::string report_to_markdown(Report& report) {
  std::string text = fmt::format("# warpfuzz: {}\n\n{}{}.\n\n", bugs_tally(report), work_tally(report),
                                 report.lines.total() == 0 ? "" : " reached " + lines_tally(report.lines));
  if (const std::vector<std::string> idle = unlaunched_kernel_lines(report.lines); !idle.empty()) {
    text += fmt::format("Never launched: {}.\n\n", counted(report.lines.unlaunched(), "kernel"));
    for (const std::string& kernel : idle) text += fmt::format("- {}\n", markdown_code(kernel));
    text += "\n";
  }
  for (BugEntry& entry : report.open) text += bug_part(entry);
  text += closing_part(report);
  text.pop_back();
  return text;
}

}  // namespace warpfuzz
