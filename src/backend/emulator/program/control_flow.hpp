#pragma once

#include <vector>

#include "backend/emulator/program/ir.hpp"

namespace warpfuzz::emulator {

/// Splits IR instructions, whose targets are IR instructions, into blocks. The last IR instruction must not
/// fall through.
///
/// Blocks come after all that leads to them, loops are contiguous, and unreachable blocks are dropped. In
/// that order, always running the lanes that are furthest behind makes a warp reconverge as early as it can.
FlowGraph build_flow_graph(std::vector<IrInstruction> code, const std::vector<uint8_t>& register_bytes);

}  // namespace warpfuzz::emulator
