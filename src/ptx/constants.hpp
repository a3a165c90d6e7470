#pragma once

#include <cstdint>

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

namespace warpfuzz::ptx {

/// Parses an integer expression or a floating-point literal.
Operand parse_constant(Lexer& lexer);
uint64_t parse_integer(Lexer& lexer);
/// Parses a plain count, such as a line number, with no operators.
uint32_t parse_count(Lexer& lexer);
/// Parses an optional `+ N` or `- N`.
uint64_t parse_offset(Lexer& lexer);

/// The bits of a constant when it is used as `type`.
uint64_t constant_bits(const Operand& constant, Type type);

}  // namespace warpfuzz::ptx
