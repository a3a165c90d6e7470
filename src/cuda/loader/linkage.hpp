#pragma once

#include <string>
#include <vector>

namespace warpfuzz {

/// Throws a `Refusal` if the program's CUDA calls go to NVIDIA's runtime, where nothing would check them.
void require_own_runtime();

/// Returns a warning for each loaded shared library, other than NVIDIA's, whose kernels go to a runtime of
/// its own. Linking such a library does no harm until it is called.
std::vector<std::string> private_runtime_warnings();

}  // namespace warpfuzz
