#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "reports/documents/report.hpp"

/// These are the pieces of the HTML page. Each takes plain text and returns markup. The page is whole without
/// its script, which only filters and colours.
namespace warpfuzz {

/// These return the texts of page.css and page.js.
std::string_view page_style();
std::string_view page_script();

std::string findings_section(Report& report);
std::string coverage_section(const Report& report);
/// It gives nothing unless `mutate` has run.
std::string mutants_section(const Report& report);
std::string timelines_section(const Report& report);
std::string generators_section(const Report& report);

/// Returns a line of a listing. `classes` says how it is marked.
std::string source_line(uint32_t number, std::string_view text, std::string_view classes);
/// Returns a bar with the share of the lines that were reached, and the numbers.
std::string coverage_bar(uint64_t reached, uint64_t total);

/// Both give a `<figure>`, or nothing if there are no cells.
std::string pattern_figure(const NamedInput& sparse);
std::string wrong_cells_figure(const WrongCells& cells, std::string_view label);

}  // namespace warpfuzz
