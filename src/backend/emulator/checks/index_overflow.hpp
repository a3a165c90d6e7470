#pragma once

#include "backend/emulator/execution/warp.hpp"
#include "backend/emulator/program/ir.hpp"

/// `index-overflow`: a 32-bit offset whose exact value is lost when it is widened for an address.
///
/// PTX does not tell signed from unsigned arithmetic, and hashes wrap on purpose. So an index is followed
/// only through adds, subtracts, multiplies and left shifts, and gets the benefit of the doubt wherever one
/// reading of its operands gives a value that fits.
namespace warpfuzz::checks {

/// Marks the instructions whose results can reach an address, and watches those that can overflow.
void plan_overflow_tracking(emulator::FlowGraph& graph, const emulator::Function& function, bool enabled);

/// A cheap superset of the lanes in which a watched instruction will leave the range from 0 to 2^31 - 1.
emulator::LaneMask lanes_that_may_overflow(const emulator::Warp& warp, const emulator::Instruction& in);

/// Works out the overflow mark of one lane's result, before the instruction runs.
void follow_overflow(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                     emulator::Shadow& result);

/// `address` is the shadow state of a 64-bit address that `in` is about to use.
void report_overflow(const emulator::Warp& warp, const emulator::Instruction& in, uint32_t lane,
                     const emulator::Shadow& address);

}  // namespace warpfuzz::checks
