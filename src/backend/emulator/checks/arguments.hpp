#pragma once

#include <string>
#include <vector>

namespace warpfuzz::emulator {
struct Launch;
}  // namespace warpfuzz::emulator

namespace warpfuzz::checks {

/// Gives each argument of a launch as text. A pointer is given as its allocation, and never as an address.
std::vector<std::string> describe_arguments(const emulator::Launch& launch);

}  // namespace warpfuzz::checks
