#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/finding.hpp"
#include "reports/source_lines.hpp"

namespace warpfuzz {

/// The frame that the finding's first site blames, or null.
const SourceFrame* blamed_frame(const Finding& finding);

/// What makes two findings one bug: "kind|function|text of the source line", or "kind|label" where there is
/// no place in the code. If the source file is missing, its name and the line number stand in for the text;
/// without line information, the PTX line does. The second of equal lines in one function adds "|#2".
std::string signature_of(const Finding& finding, SourceLines& sources);

/// None if the text does not start as a signature does.
std::optional<FindingKind> kind_in_signature(std::string_view signature);

}  // namespace warpfuzz
