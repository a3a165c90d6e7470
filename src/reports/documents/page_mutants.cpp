#include <fmt/core.h>

#include <utility>

#include "reports/documents/escapes.hpp"
#include "reports/documents/page_parts.hpp"
#include "reports/output/mutants.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

std::string mutant_note(const MutantResult& result) {
  const bool has_survived = result.status == MutantStatus::Survived;
  const Mutant& mutant = result.mutant;
  return fmt::format("<p class=\"mutant\"><span class=\"badge {}\">{}</span> {}{}</p>\n",
                     has_survived ? "bad" : "warn", has_survived ? "survived" : "not reached",
                     markup_text(mutant.description),
                     mutant.column == 0 ? "" : fmt::format(" (column {})", mutant.column));
}

std::string mutants_listing(const std::vector<MutantResult>& results, MutantStatus status,
                            const std::string& source) {
  const std::vector<std::string_view> lines = split_lines(source);
  std::string html;
  uint32_t last_line = 0;
  for (const MutantResult& result : results) {
    if (result.status != status) continue;
    const uint32_t line = result.mutant.line;
    if (line != std::exchange(last_line, line))
      html += source_line(line, line >= 1 && line <= lines.size() ? expand_tabs(lines[line - 1]) : "", "");
    html += mutant_note(result);
  }
  return html.empty() ? "" : fmt::format("<div class=\"listing\"><div>\n{}</div></div>", html);
}

}  // namespace

std::string mutants_section(const Report& report) {
  if (report.mutants.empty()) return "";
  std::vector<MutantResult> all;
  std::string files;
  for (const auto& [path, results] : report.mutants) {
    all.insert(all.end(), results.begin(), results.end());
    const MutationScore score(results);
    const std::string& source = report.covered_sources.at(path);
    files += fmt::format("<details class=\"source\"{}><summary><code>{}</code>{}</summary>\n{}{}</details>\n",
                         score.survived > 0 ? " open" : "", markup_text(path),
                         coverage_bar(score.killed, score.reached()),
                         mutants_listing(results, MutantStatus::Survived, source),
                         mutants_listing(results, MutantStatus::Unreached, source));
  }
  const MutationScore score(all);
  return fmt::format(
      "<section id=\"mutants\"><h2>Mutants</h2>\n<p class=\"note\">{}, and {} not reached. Every case passes "
      "with any one of "
      "the changes below.</p>\n<div class=\"card\">\n{}</div></section>\n",
      mutation_score_text(score), with_commas(score.unreached), files);
}

}  // namespace warpfuzz
