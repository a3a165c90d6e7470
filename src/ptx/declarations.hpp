#pragma once

#include <vector>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

/// The grammar that module scope and function bodies share: constants and variables.
namespace warpfuzz::ptx {

/// Deeper brackets and scopes are refused, which bounds the parsers' recursion.
inline constexpr int kMaxNesting = 200;

/// An integer expression or a floating-point literal.
Operand parse_constant(Lexer& lexer);
uint64_t parse_integer(Lexer& lexer);
/// A plain count, such as a line number, with no operators.
uint32_t parse_count(Lexer& lexer);
/// An optional `+ N` or `- N`.
uint64_t parse_offset(Lexer& lexer);

/// The bits of a constant when it is used as `type`.
uint64_t constant_bits(const Operand& constant, Type type);

/// Parses from the state space on. With `single`, a comma ends the declaration, as it does in a parameter
/// list.
std::vector<Variable> parse_variables(Lexer& lexer, Linkage linkage, bool single = false);

}  // namespace warpfuzz::ptx
