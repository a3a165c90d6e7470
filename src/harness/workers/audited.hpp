#pragma once

#include <string>
#include <utility>

namespace warpfuzz {

/// Returns the environment variable that puts warpfuzz in the place of NVIDIA's libraries in a child. Throws
/// a `Refusal` if the auditor is missing, or lies where the dynamic loader cannot use it.
std::pair<const std::string, std::string> auditor_variable();

}  // namespace warpfuzz
