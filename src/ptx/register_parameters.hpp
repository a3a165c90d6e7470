#pragma once

#include "ptx/lexer.hpp"
#include "ptx/syntax.hpp"

/// Hand-written PTX may pass arguments and results in registers. They are rewritten to go through `.param`
/// variables, as nvcc's do, so that nothing else need know of them.
namespace warpfuzz::ptx {

/// Parses what follows `.reg` in a function's signature.
Variable parse_register_parameter(Lexer& lexer);

/// `registers` has the operand of each result and parameter that is a register, in the order of
/// `Body::variables`.
void lower_register_parameters(Body& body, size_t result_count, const std::vector<Operand>& registers);

}  // namespace warpfuzz::ptx
