#pragma once

#include <string>
#include <string_view>

#include "reports/finding_log.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// The printable signature follows this mark.
inline constexpr std::string_view kDedupMark = "DEDUP_TOKEN: ";

/// Returns the finding as a person reads it, and then in the sanitizers' report format, by which ClusterFuzz
/// and libFuzzer's -minimize_crash tell bugs apart. `process` is the id in the `==PID==` marks.
std::string finding_to_sanitizer_text(const ReportedFinding& reported, SourceLines& sources, int process);

}  // namespace warpfuzz
