#pragma once

#include "backend/emulator/execution/block.hpp"
#include "backend/emulator/program/ir.hpp"

/// The rules of `wgmma` for registers and for the warps of a group.
///
/// nvcc copies fragments about while a product is in flight, and ptxas removes those copies. So a `mov` is no
/// use of a register here, but passes its state on.
namespace warpfuzz::checks {

/// Has every instruction watched that uses a register whose value goes to or comes from a `wgmma`.
void plan_fragment_tracking(emulator::FlowGraph& graph, emulator::Function& function);
void follow_fragments(emulator::Warp& warp, const emulator::Instruction& in, emulator::LaneMask lanes);

/// Notes a `wgmma`, and gives its completion.
Completion issue_product(emulator::Warp& warp, const emulator::Instruction& in,
                         std::span<const emulator::Operand> descriptors);
void commit_products(emulator::Warp& warp);
/// The warpgroup's first `groups` groups have completed.
void complete_products(emulator::Warp& warp, emulator::LaneMask lanes, uint32_t groups);
/// The four warps of a group must have issued the same products.
void judge_warpgroups(emulator::Block& block);

}  // namespace warpfuzz::checks
