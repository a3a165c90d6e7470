#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "reports/documents/escapes.hpp"
#include "reports/documents/page_parts.hpp"
#include "reports/output/coverage_text.hpp"
#include "reports/signature.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// Lines further than this from any that has code are left out: they are host code, or kernels never
/// launched.
constexpr uint32_t kContext = 4;

/// A finding's line number holds only for the text that it was seen in.
std::set<uint32_t> blamed_lines(const Report& report, const std::string& path, const std::string& text) {
  const std::string copy = content_name(text);
  std::set<uint32_t> lines;
  for (const BugEntry& entry : report.open) {
    const SourceFrame* frame = blamed_frame(entry.reported().finding);
    const NamedTexts& sources = entry.bug->record.sources;
    if (frame != nullptr && frame->file == path && sources.contains(path) && sources.at(path) == copy)
      lines.insert(frame->line);
  }
  return lines;
}

std::string listing(const LineCoverage::Lines& covered, const std::string& text,
                    const std::set<uint32_t>& blamed) {
  const std::vector<std::string_view> lines = split_lines(text);
  std::set<uint32_t> shown;
  for (const auto& [line, reached] : covered) {
    shown.insert(line);
    const size_t last = std::min(size_t{line} + kContext, lines.size());
    for (uint32_t near = std::max(line, kContext + 1) - kContext; near <= last; ++near) shown.insert(near);
  }
  std::string html;
  for (const uint32_t line : shown) {
    if (!html.empty() && !shown.contains(line - 1)) html += "<div class=\"gap\"></div>\n";
    std::string classes = !covered.contains(line) ? "" : covered.at(line) ? "reached" : "unreached";
    if (blamed.contains(line)) classes += " blamed";
    html += source_line(line, line >= 1 && line <= lines.size() ? expand_tabs(lines[line - 1]) : "", classes);
  }
  return html;
}

uint64_t reached_in(const LineCoverage::Lines& covered) {
  return static_cast<uint64_t>(std::ranges::count(covered, true, &LineCoverage::Lines::value_type::second));
}

std::string file_part(const Report& report, const std::string& path, const LineCoverage::Lines& covered) {
  const std::string& text = report.covered_sources.at(path);
  return fmt::format(
      "<details class=\"source\"{}><summary><code>{}</code>{}</summary>\n{}<div "
      "class=\"listing\"><div>\n{}</div></div></details>\n",
      report.lines.files().size() == 1 ? " open" : "", markup_text(path),
      coverage_bar(reached_in(covered), covered.size()),
      text.empty() ? "<p class=\"note\">The source file was not at hand.</p>\n" : "",
      listing(covered, text, blamed_lines(report, path, text)));
}

std::string unlaunched_part(const Report& report) {
  const std::vector<std::string> kernels = unlaunched_kernel_lines(report.lines);
  if (kernels.empty()) return "";
  std::string items;
  for (const std::string& kernel : kernels)
    items += fmt::format("<li><code>{}</code></li>\n", markup_text(kernel));
  return fmt::format(
      "<details class=\"note\"{}><summary>Never launched: {}</summary><ul>\n{}</ul></details>\n",
      kernels.size() <= 10 ? " open" : "", counted(report.lines.unlaunched(), "kernel"), items);
}

}  // namespace

std::string source_line(uint32_t number, std::string_view text, std::string_view classes) {
  return fmt::format("<code class=\"line {}\" data-line=\"{}\">{}</code>\n", classes, number,
                     markup_text(text));
}

std::string coverage_bar(uint64_t reached, uint64_t total) {
  if (total == 0) return "";
  return fmt::format(
      "<span class=\"share\"><span class=\"bar\"><i style=\"width:{}%\"></i></span><span>{} of "
      "{}</span></span>",
      reached * 100 / total, with_commas(reached), with_commas(total));
}

std::string coverage_section(const Report& report) {
  std::string html = "<section id=\"coverage\"><h2>Coverage by source line</h2>\n";
  html += unlaunched_part(report);
  if (report.lines.total() == 0)
    return html +
           "<p class=\"note\">No lines were counted. That takes the emulator and nvcc's "
           "-lineinfo.</p></section>\n";
  html +=
      "<p class=\"note\">The lines that kernels have code for: <span class=\"key "
      "reached\">reached</span> "
      "<span class=\"key unreached\">never reached</span> <span class=\"key blamed\">blamed by a "
      "finding</span></p>\n"
      "<div class=\"card\">\n";
  std::string wholly_reached;
  for (const auto& [path, covered] : report.lines.files())
    (reached_in(covered) < covered.size() ? html : wholly_reached) += file_part(report, path, covered);
  return html + wholly_reached + "</div></section>\n";
}

}  // namespace warpfuzz
