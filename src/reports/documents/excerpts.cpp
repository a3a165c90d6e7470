#include "reports/documents/excerpts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "formats/formats.hpp"
#include "reports/documents/escapes.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// An issue on GitHub holds 65,536 characters.
constexpr size_t kLongestInput = 3000;
constexpr size_t kLongestCase = 10000;
constexpr size_t kLongestLine = 400;

void remove_shared_indentation(std::vector<std::string>& lines) {
  size_t shared = std::string::npos;
  for (const std::string& line : lines) shared = std::min(shared, line.find_first_not_of(' '));
  for (std::string& line : lines) line.erase(0, shared);
}

Excerpt excerpt_around(const SourceFrame& frame, uint32_t context, SourceLines& sources) {
  const std::vector<std::string>& lines = sources.lines(frame.file);
  if (frame.line == 0 || frame.line > lines.size()) return {};
  Excerpt excerpt = {frame.line - std::min(context, frame.line - 1)};
  for (size_t line = excerpt.first_line; line <= std::min<size_t>(frame.line + context, lines.size());
       ++line) {
    const std::string& text = lines[line - 1];
    excerpt.lines.push_back(
        expand_tabs(text.size() > kLongestLine ? text.substr(0, kLongestLine) + "..." : text));
  }
  remove_shared_indentation(excerpt.lines);
  return excerpt;
}

}  // namespace

std::vector<ShownSite> shown_sites(BugEntry& entry) {
  std::vector<ShownSite> sites;
  std::set<std::string> shown;
  for (const SiteText& text : site_texts(entry.reported().finding)) {
    const bool is_new = text.frame != nullptr &&
                        shown.insert(fmt::format("{}:{}", text.frame->file, text.frame->line)).second;
    sites.push_back(
        {text, is_new ? excerpt_around(*text.frame, sites.empty() ? 3 : 1, entry.sources) : Excerpt{}});
  }
  return sites;
}

std::vector<Fact> shown_facts(const Bug& bug) {
  std::vector<Fact> facts = facts_of(bug.reported);
  std::erase_if(facts, [](const Fact& fact) {
    return fact.name == "input" || fact.name == "from" || fact.name == "replay";
  });
  facts.push_back({"signature", bug.reported.signature});
  facts.push_back({"seen", sightings_text(bug)});
  facts.push_back({"versions", versions_text(bug.record.origin.versions)});
  return facts;
}

std::string short_input_text(const InputFile& file) {
  const Literal& data = file.input->data;
  if (file.name.empty() || data.values.size() > kLongestInput) return "";
  const std::string text = write_literal_as_text(data);
  return text.size() <= kLongestInput ? text : "";
}

std::string short_case_text(const BugEntry& entry) {
  return entry.case_text.size() <= kLongestCase ? entry.case_text : "";
}

std::string wrong_cells_text(const WrongCells& cells) {
  if (cells.rows == 1)
    return fmt::format("{} of {}", with_commas(cells.count), counted(cells.cols, "element"));
  return fmt::format("{} of {} x {} cells", with_commas(cells.count), with_commas(cells.rows),
                     with_commas(cells.cols));
}

}  // namespace warpfuzz
