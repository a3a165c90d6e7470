#pragma once

#include <string>

#include "reports/documents/report.hpp"

/// These are the formats of `report`. Whatever the records hold, the result is UTF-8 and their text stays
/// text.
namespace warpfuzz {

std::string report_to_markdown(Report& report);
std::string report_to_html(Report& report);
/// With the shape of what `--json` writes.
std::string report_to_json(Report& report);
std::string report_to_sarif(Report& report);
std::string report_to_junit(Report& report);
/// The result is empty if no line is known.
std::string report_to_lcov(Report& report);

}  // namespace warpfuzz
