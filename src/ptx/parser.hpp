#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ptx/syntax.hpp"

/// Malformed text is a `Refusal` that gives the PTX line. Instructions are not judged here.
namespace warpfuzz::ptx {

Module parse_module(std::string text);

Body parse_body(const Function& function);

/// The symbol of the inlined function that `location` lies in; empty if the module does not say.
std::string inlined_function_name(const Module& module, const Location& location);

/// Calls `visit` with each name that a body takes the address of, and maybe others. Far cheaper than parsing
/// it.
void for_each_moved_name(const Function& function, const std::function<void(std::string_view)>& visit);

}  // namespace warpfuzz::ptx
