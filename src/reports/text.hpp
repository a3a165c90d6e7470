#pragma once

#include <string>

#include "reports/finding_log.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// Whether a file descriptor is a terminal that takes colour, and `NO_COLOR` is not set.
bool wants_colour(int file_descriptor);

/// The finding for a person to read: several lines, each with its line end.
std::string finding_to_text(const ReportedFinding& reported, SourceLines& sources, bool colour);

/// Such as "no findings" or "2 findings, 1 suppressed".
std::string findings_tally(const FindingLog& log);

}  // namespace warpfuzz
