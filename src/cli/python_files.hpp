#pragma once

#include <string>
#include <vector>

namespace warpfuzz {

/// Takes the arguments that name Python files out of a command's. If there are any, their properties take the
/// place of the program's own. Throws a `Refusal` if one cannot be imported, or has no property.
void take_python_files(std::vector<std::string>& arguments);

/// Returns those arguments, as they were typed.
const std::vector<std::string>& python_files_taken();

/// Returns the folder `corpus` beside the first of them, or else the program's own corpus.
std::string corpus_of_targets();

}  // namespace warpfuzz
