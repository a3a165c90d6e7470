#pragma once

#include <string>
#include <string_view>

/// These functions give shorter forms of a demangled function's name.
namespace warpfuzz {

/// Returns "ns::sum" for "void ns::sum<float, 4>(float const*, int)".
std::string plain_function_name(std::string_view demangled);
/// Returns "ns::sum<float, 4>" for "void ns::sum<float, 4>(float const*, int)".
std::string instance_name(std::string_view demangled);
/// Returns the name that a finding gives a kernel: its instance name, or "ns::sum<...>" if that is very long.
std::string kernel_title(std::string_view demangled);

/// Says whether the glob matches the kernel's name, with or without its namespaces and template arguments.
bool matches_kernel(const std::string& glob, std::string_view demangled);

bool is_name_character(char c);

}  // namespace warpfuzz
