#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "reports/documents/report.hpp"
#include "reports/output/text.hpp"

/// The parts of a bug that the Markdown and the page both show. None of it is escaped.
namespace warpfuzz {

struct Excerpt {
  uint32_t first_line = 0;
  std::vector<std::string> lines;  ///< Without tabs, and without the indentation that they share.
};

struct ShownSite {
  SiteText text;
  Excerpt excerpt;  ///< Empty if the source is missing, or an earlier site is on the same line.
};

std::vector<ShownSite> shown_sites(BugEntry& entry);

/// Those of the terminal's text, but for the input, the grouped cases and the replay command, and then when
/// and with what it was seen.
std::vector<Fact> shown_facts(const Bug& bug);

/// The input in a text format that `replay --input` reads. Empty if that would be long.
std::string short_input_text(const InputFile& file);
/// Empty if the case file is long.
std::string short_case_text(const BugEntry& entry);

/// Such as "3 of 4 x 5 cells".
std::string wrong_cells_text(const WrongCells& cells);

}  // namespace warpfuzz
