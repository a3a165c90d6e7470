#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/finding_log.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// Whether a file descriptor is a terminal that takes colour, and `NO_COLOR` is not set.
bool wants_colour(int file_descriptor);

// The words that every format uses. They are not yet made printable.

/// Such as "hang (host-side)".
std::string kind_text(const Finding& finding);

struct SiteText {
  std::string role;
  std::string thread;                  ///< Such as "thread 1 of block 0".
  const SourceFrame* frame = nullptr;  ///< The one to blame, if any.
  std::string place;                   ///< Of that frame, such as "sum.cu:12 in add".
  std::vector<std::string> callers;
};

/// The first few that have a place or a thread.
std::vector<SiteText> site_texts(const Finding& finding);

struct Fact {
  std::string_view name;
  std::string value;  ///< One line or several.
};

/// What is known beyond the message and the sites.
std::vector<Fact> facts_of(const ReportedFinding& reported);

/// The finding for a person to read: several lines, each with its line end.
std::string finding_to_text(const ReportedFinding& reported, SourceLines& sources, bool colour);

/// Such as "no findings" or "2 findings, 1 suppressed".
std::string findings_tally(const FindingLog& log);

}  // namespace warpfuzz
