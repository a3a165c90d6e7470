#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "reports/documents/report.hpp"
#include "reports/output/text.hpp"

/// These are the parts of a bug that the Markdown and the page both show. None of them is escaped.
namespace warpfuzz {

struct Excerpt {
  uint32_t first_line = 0;
  /// The lines have no tabs, and lack the indentation that they share.
  std::vector<std::string> lines;
};

struct ShownSite {
  SiteText text;
  Excerpt excerpt;  ///< This is empty if the source is missing, or an earlier site is on the same line.
};

std::vector<ShownSite> shown_sites(BugEntry& entry);

/// Returns the facts of the terminal's text, but for the input, the grouped cases and the replay command. It
/// adds when and with what the bug was seen.
std::vector<Fact> shown_facts(const Bug& bug);

/// Returns the input in a text format that `replay --input` reads. The result is empty if that would be long.
std::string short_input_text(const InputFile& file);
/// The result is empty if the case file is long.
std::string short_case_text(const BugEntry& entry);

/// Gives text such as "3 of 4 x 5 cells".
std::string wrong_cells_text(const WrongCells& cells);

}  // namespace warpfuzz
