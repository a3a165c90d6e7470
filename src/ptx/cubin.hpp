#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace warpfuzz::ptx {

using RegisterCounts = std::map<std::string, uint32_t, std::less<>>;

/// Gives the registers that a thread of each kernel takes, by the kernel's symbol. What cannot be read is
/// left out.
RegisterCounts register_counts(std::string cubin);

/// Compiles one kernel with the `ptxas` on the `PATH`. The result is empty if there is none, or if it fails.
std::string compile_kernel(std::string_view ptx, std::string_view kernel, int architecture);

}  // namespace warpfuzz::ptx
