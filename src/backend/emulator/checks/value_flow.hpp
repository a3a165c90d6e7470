#pragma once

#include "backend/emulator/execution/warp.hpp"

namespace warpfuzz::checks {

/// Carries shadow state from an instruction's inputs to its results, as `Instruction::flow` says, and reports
/// the state of inputs that have an effect. It runs before the instruction, and is needed only if one of its
/// registers is marked or it may overflow in some lanes. What comes from memory or from other lanes is added
/// afterwards.
void follow_values(emulator::Warp& warp, const emulator::Instruction& in, emulator::LaneMask lanes,
                   emulator::LaneMask overflowing);

}  // namespace warpfuzz::checks
