#pragma once

#include <string_view>

namespace warpfuzz {

/// Whether a source file belongs to the CUDA toolkit or the system, and so is not the one to blame.
bool is_library_header(std::string_view file);

}  // namespace warpfuzz
