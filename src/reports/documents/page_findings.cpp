#include <fmt/core.h>

#include <set>

#include "reports/documents/escapes.hpp"
#include "reports/documents/excerpts.hpp"
#include "reports/documents/page_parts.hpp"
#include "reports/signature.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

constexpr size_t kMostShownOpen = 3;
constexpr size_t kLargestDownload = size_t{64} << 10;

std::string block(std::string_view text, std::string_view classes = "") {
  std::string expanded;
  for (const std::string_view line : split_lines(text)) expanded += expand_tabs(line) + "\n";
  return fmt::format("<pre class=\"{}\">{}</pre>\n", classes, markup_text(expanded));
}

std::string download(const std::string& name, const std::string& bytes) {
  if (name.empty() || bytes.empty() || bytes.size() > kLargestDownload) return "";
  return fmt::format(" <a download=\"{0}\" href=\"{1}\">{0}</a>", markup_text(name), bytes_to_uri(bytes));
}

/// `title` is markup.
std::string folded(const std::string& title, const std::string& text) {
  if (text.empty()) return fmt::format("<p class=\"file\">{}</p>\n", title);
  return fmt::format("<details class=\"file\"><summary>{}</summary>{}</details>\n", title, block(text));
}

std::string site_html(const ShownSite& site) {
  const SiteText& text = site.text;
  std::string html = fmt::format("<div class=\"site\"><p><b>{}</b> {} <code class=\"place\">{}</code></p>\n",
                                 markup_text(text.role), text.thread, markup_text(text.place));
  std::string listing;
  uint32_t number = site.excerpt.first_line;
  for (const std::string& line : site.excerpt.lines) {
    listing += source_line(number, line, number == text.frame->line ? "blamed" : "");
    ++number;
  }
  if (!listing.empty()) html += fmt::format("<div class=\"listing\"><div>\n{}</div></div>\n", listing);
  for (const std::string& caller : text.callers)
    html += fmt::format("<p class=\"caller\">from <code>{}</code></p>\n", markup_text(caller));
  return html + "</div>\n";
}

std::string facts_html(const Bug& bug) {
  const std::set<std::string_view> code = {"kernel", "expected", "actual", "signature", "related"};
  std::string html = "<dl>\n";
  for (const Fact& fact : shown_facts(bug))
    html += fmt::format("<dt>{}</dt><dd{}>{}</dd>\n", fact.name,
                        code.contains(fact.name) ? " class=\"code\"" : "", markup_text(fact.value));
  if (bug.fixed) html += fmt::format("<dt>fixed</dt><dd>seen on {}</dd>\n", utc_text(*bug.fixed));
  return html + "</dl>\n";
}

std::string figures_html(const ReportedFinding& reported) {
  std::string html;
  for (const NamedInput& input : reported.input_data) {
    if (input.data.kind == Literal::Kind::Sparse && !input.too_large) html += pattern_figure(input);
  }
  if (reported.wrong_cells) html += wrong_cells_figure(*reported.wrong_cells, reported.finding.label);
  return html.empty() ? "" : fmt::format("<h3>Cells</h3>\n<div class=\"figures\">\n{}</div>\n", html);
}

std::string input_html(const BugEntry& entry) {
  const ReportedFinding& reported = entry.reported();
  std::string html = reported.input.empty() ? "" : block(join(reported.input, "\n"));
  for (const InputFile& file : entry.files) {
    html += folded(fmt::format("<code>{}</code> is {}{}", markup_text(file.input->name),
                               summary_of(file.input->data), download(file.name, file.bytes)),
                   short_input_text(file));
  }
  return html.empty() ? "" : "<h3>Smallest input</h3>\n" + html;
}

std::string replay_html(const BugEntry& entry) {
  const ReportedFinding& reported = entry.reported();
  if (reported.replay_command.empty()) return "";
  std::string html = "<h3>Replay</h3>\n" + block(reported.replay_command, "command");
  if (entry.case_text.empty()) return html;
  const std::string case_name = reported.case_path.substr(reported.case_path.rfind('/') + 1);
  return html + folded("The case file" + download(case_name, entry.case_text), short_case_text(entry));
}

std::string heading_html(const Bug& bug) {
  const ReportedFinding& reported = bug.reported;
  const SourceFrame* frame = blamed_frame(reported.finding);
  const std::string place =
      frame != nullptr && frame->line != 0 ? fmt::format("{}:{}", frame->file, frame->line) : "";
  return fmt::format(
      "<summary><span class=\"badge {}\">{}</span><code class=\"target\">{}</code>{}{}<code "
      "class=\"place\">{}</code>\n"
      "<span class=\"message\">{}</span></summary>\n",
      bug.fixed ? "" : "bad", kind_text(reported.finding), markup_text(target_title(reported.target)),
      bug.fixed ? "<span class=\"badge good\">fixed</span>" : "",
      reported.flaky ? "<span class=\"badge warn\">flaky</span>" : "", markup_text(place),
      markup_text(reported.finding.message));
}

std::string finding_html(BugEntry& entry, bool is_open) {
  const ReportedFinding& reported = entry.reported();
  std::string sites;
  for (const ShownSite& site : shown_sites(entry)) sites += site_html(site);
  return fmt::format(
      "<details class=\"card finding\" id=\"{}\" data-kind=\"{}\" data-target=\"{}\" data-state=\"{}\"{}>\n"
      "{}<div class=\"body\">\n{}<div "
      "class=\"columns\"><div><h3>Facts</h3>\n{}</div><div>\n{}</div></div>\n{}</div></details>\n",
      entry.id, name_of(reported.finding.kind), markup_text(target_title(reported.target)),
      entry.bug->fixed ? "fixed" : "open", is_open ? " open" : "", heading_html(*entry.bug), sites,
      facts_html(*entry.bug), input_html(entry), figures_html(reported) + replay_html(entry));
}

/// The script fills the lists from the findings, and shows the form.
constexpr std::string_view kFilter = R"(<form id="filter" hidden>
<input name="words" type="search" placeholder="Filter by any words: a file, a kernel, a message" aria-label="Filter by words">
<select name="kind" aria-label="Kind"><option value="">all kinds</option></select>
<select name="target" aria-label="Target"><option value="">all targets</option></select>
<select name="state" aria-label="State"><option value="">open and fixed</option></select>
<button name="unfold" type="button">Unfold all</button><output name="shown" aria-live="polite"></output>
</form>
)";

}  // namespace

std::string findings_section(Report& report) {
  std::string html = "<section id=\"findings\"><h2>Findings</h2>\n";
  if (report.open.empty()) html += "<p class=\"note\">No finding is open.</p>\n";
  if (!report.records.bugs.empty()) html += kFilter;
  for (BugEntry& entry : report.open) html += finding_html(entry, report.open.size() <= kMostShownOpen);
  for (BugEntry& entry : report.fixed) html += finding_html(entry, false);
  return html + "</section>\n";
}

}  // namespace warpfuzz
