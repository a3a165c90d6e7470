#pragma once

#include <string>
#include <vector>

#include "model/line_coverage.hpp"

namespace warpfuzz {

/// Gives text such as "97.0%". Only full coverage reads 100.0%.
std::string lines_percent(const LineCoverage& coverage);

/// Gives text such as "97 of 100 kernel lines (97.0%)".
std::string lines_tally(const LineCoverage& coverage);

/// Returns an entry such as "kernels/sum.cu:12-14,20" for each file that has unreached lines. A range has no
/// reached line within it.
std::vector<std::string> unreached_lines(const LineCoverage& coverage);

/// Gives text such as "fill_long at fill.cu:7", for each kernel that was never launched.
std::vector<std::string> unlaunched_kernels(const LineCoverage& coverage);

/// Lists the same kernels for a person. A template's instances share one line, such as
/// "fill<...> at fill.cu:7 (3 instances)".
std::vector<std::string> unlaunched_kernel_lines(const LineCoverage& coverage);
/// Returns the count of unlaunched kernels, and a line for each of the first few. The result is empty if
/// there are none.
std::string unlaunched_kernels_text(const LineCoverage& coverage);

/// Returns the tally with the first few files' unreached lines, and the first few kernels that were never
/// launched. The result is empty if there is neither.
std::string coverage_to_text(const LineCoverage& coverage);

}  // namespace warpfuzz
