#pragma once

#include "backend/emulator/program/ir.hpp"

namespace warpfuzz::emulator {

/// Most addresses are a pointer from the parameters plus an offset. Where only accesses in its own block use
/// such a sum, this lets them add the pointer themselves, which they do once for all lanes. It must come
/// after launch constants have been hoisted.
void fold_addresses(FlowGraph& graph);

/// Sets `Instruction::same_base_before`. No instruction may be added or removed afterwards.
void find_repeated_bases(FlowGraph& graph);

}  // namespace warpfuzz::emulator
