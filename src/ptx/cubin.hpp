#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpfuzz::ptx {

using RegisterCounts = std::map<std::string, uint32_t, std::less<>>;

/// Gives the registers that a thread of each kernel takes, by the kernel's symbol. What cannot be read is
/// left out.
RegisterCounts register_counts(std::string cubin);

/// The size that a cubin's header gives it, or zero if the `room` bytes at `start` do not begin with one.
size_t cubin_size(const char* start, size_t room);
/// Such as 90. The cubin must have a whole header.
int cubin_architecture(std::string_view cubin);
/// A cubin that was built with line information has the PTX of each of its files, but not their source lines.
std::vector<std::string> embedded_ptx(std::string cubin);

/// Compiles one kernel with the `ptxas` on the `PATH`. The result is empty if there is none, or if it fails.
std::string compile_kernel(std::string_view ptx, std::string_view kernel, int architecture);

}  // namespace warpfuzz::ptx
