#pragma once

#include <string_view>

namespace warpfuzz {

/// Says whether a source file belongs to the CUDA toolkit or the system, and so is not the one to blame. It
/// must lie beneath the real root of those headers; how its own folders are named does not count.
bool is_library_header(std::string_view file);

/// Says whether a demangled function is in the namespace of CUB or of Thrust.
bool has_toolkit_namespace(std::string_view function);

}  // namespace warpfuzz
