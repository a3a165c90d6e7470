#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/finding_log.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// Says whether a file descriptor is a terminal that takes colour, and `NO_COLOR` is not set.
bool wants_colour(int file_descriptor);

// These functions give the words that every format uses, which are not yet made printable.

/// Gives text such as "hang (host-side)".
std::string kind_text(const Finding& finding);

struct SiteText {
  std::string role;
  std::string thread;                  ///< This is text such as "thread 1 of block 0".
  const SourceFrame* frame = nullptr;  ///< This is the frame to blame, if there is one.
  std::string place;                   ///< This names that frame, as in "sum.cu:12 in add".
  std::vector<std::string> callers;
};

/// Describes the first few sites that have a place or a thread.
std::vector<SiteText> site_texts(const Finding& finding);

struct Fact {
  std::string_view name;
  std::string value;  ///< The value may have several lines.
};

/// Returns what is known beyond the message and the sites.
std::vector<Fact> facts_of(const ReportedFinding& reported);

/// Returns the finding for a person to read: several lines, each with its line end.
std::string finding_to_text(const ReportedFinding& reported, SourceLines& sources, bool colour);

/// Gives text such as "no findings" or "2 findings, 1 suppressed".
std::string findings_tally(const FindingLog& log);

}  // namespace warpfuzz
