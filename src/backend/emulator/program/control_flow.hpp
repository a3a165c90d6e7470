#pragma once

#include <vector>

#include "backend/emulator/program/draft.hpp"

namespace warpfuzz::emulator {

/// Splits drafts, whose targets are drafts, into blocks. The last draft must not fall through.
///
/// Blocks come after all that leads to them, loops are contiguous, and unreachable blocks are dropped. In
/// that order, always running the lanes that are furthest behind makes a warp reconverge as early as it can.
FlowGraph build_flow_graph(std::vector<Draft> drafts, const std::vector<uint8_t>& register_bytes);

}  // namespace warpfuzz::emulator
