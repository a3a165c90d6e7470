#pragma once

#include <string>
#include <string_view>

/// Shorter forms of a demangled function's name.
namespace warpfuzz {

/// "ns::sum" for "void ns::sum<float, 4>(float const*, int)".
std::string plain_function_name(std::string_view demangled);
/// "ns::sum<float, 4>" for the same.
std::string instance_name(std::string_view demangled);
/// How a finding speaks of a kernel: its instance name, or "ns::sum<...>" if that is very long.
std::string kernel_title(std::string_view demangled);

/// Whether the glob matches the kernel's name, with or without its namespaces and template arguments.
bool matches_kernel(const std::string& glob, std::string_view demangled);

bool is_name_character(char c);

}  // namespace warpfuzz
