#pragma once

#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

/// Variables, which module scope and function bodies declare in the same way.
namespace warpfuzz::ptx {

/// Parses a declaration, starting at its state space. With `single`, a comma ends the declaration, as it does
/// in a parameter list.
std::vector<Variable> parse_variables(Lexer& lexer, Linkage linkage, bool single = false);

}  // namespace warpfuzz::ptx
