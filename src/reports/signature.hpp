#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// Returns the frame that the finding's first site blames, or null.
const SourceFrame* blamed_frame(const Finding& finding);

/// Returns the text that makes two findings one bug. It starts with `blame_of`. Then come the user's calls
/// that led there, each as "|from function: text of the line"; "|in kernel", unless that has been named; and
/// "|with" and the like for each other site that tells bugs apart.
std::string signature_of(const Finding& finding, SourceLines& sources);

/// Returns "kind|function|text of the source line", or "kind|label" where a label names the mistake. If the
/// source file is missing, its name and the line number stand in for the text; without line information, the
/// PTX line does. The second of equal lines in one function adds "|#2". Version 0.1 stored this as the
/// signature.
std::string blame_of(const Finding& finding, SourceLines& sources);

/// Says whether `prefix` is `signature`, or its first fields.
bool starts_signature(std::string_view prefix, std::string_view signature);

/// Returns the frames that a signature names for a site: the blamed one and the user's calls that led there.
/// Each function is named once, so that the depth of a recursion does not matter.
std::vector<const SourceFrame*> call_path_of(const Site& site);

/// Returns the function's name as a call spells it: "sum" for "ns::sum<int>(int*)", and for a lambda within
/// it.
std::string written_name(const std::string& function);

/// Says whether the device's work alone leads to the finding, so that `export` can show it.
bool can_be_exported(const Finding& finding);

/// Returns nothing if the text does not start as a signature does.
std::optional<FindingKind> kind_in_signature(std::string_view signature);

}  // namespace warpfuzz
