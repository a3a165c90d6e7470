#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "ptx/syntax.hpp"

/// The parsers throw a `Refusal` with the PTX line for malformed text. They do not check whether an
/// instruction exists or can be run.
namespace warpfuzz::ptx {

Module parse_module(std::string text);

Body parse_body(const Function& function);

/// The symbol of the inlined function that `location` lies in; empty if the module does not say.
std::string inlined_function_name(const Module& module, const Location& location);

/// Calls `visit` with each name that a body takes the address of, and maybe with others. That is far cheaper
/// than parsing the body.
void for_each_moved_name(const Function& function, const std::function<void(std::string_view)>& visit);

}  // namespace warpfuzz::ptx
