#pragma once

#include <string>
#include <string_view>
#include <vector>

/// For properties that are built with AddressSanitizer or UndefinedBehaviorSanitizer.
namespace warpfuzz {

/// This process's environment, with options that make a sanitizer abort at its first report. Left alone it
/// exits with no stack, or goes on unheard. Options that the user has set come later, and so win.
std::vector<std::string> environment_for_worker();

/// The lines at the end of a worker's output that say why it died, each as "\n> line". Of a sanitizer's
/// report that is the verdict, without the stack and the map of memory.
std::string last_words(std::string_view output);

}  // namespace warpfuzz
