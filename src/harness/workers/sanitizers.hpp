#pragma once

#include <map>
#include <string>
#include <string_view>

/// This file serves properties that are built with AddressSanitizer or UndefinedBehaviorSanitizer.
namespace warpfuzz {

/// Returns the variables that make a sanitizer abort at its first report. Left alone it exits with no stack,
/// or goes on unheard. Options that the user has set come later, and so win.
std::map<std::string, std::string> sanitizer_options();

/// Returns the lines at the end of a worker's output that say why it died, each as "\n> line". Of a
/// sanitizer's report that is the verdict, without the stack and the map of memory.
std::string crash_output(std::string_view output);

}  // namespace warpfuzz
