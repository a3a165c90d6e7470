#pragma once

#include <set>
#include <string>

#include "harness/export/data_text.hpp"
#include "model/finding.hpp"

/// How a reproducer tells that its finding has shown.
namespace warpfuzz {

/// Gives the steps whose downloads show a wrong result: the one with the wrong element, or else all.
std::set<size_t> result_steps(const transcript::Transcript& transcript, const Finding& finding);

/// Gives the statements that end `main`.
std::string verdict_text(const transcript::Transcript& transcript, const Finding& finding, DataText& text);

/// Gives the command that shows the finding, such as "compute-sanitizer ./reproducer".
std::string showing_command(const Finding& finding);
/// Says in a sentence what to expect of that command.
std::string_view outlook(const Finding& finding);

}  // namespace warpfuzz
