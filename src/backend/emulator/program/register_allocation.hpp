#pragma once

#include <vector>

#include "backend/emulator/program/ir.hpp"

namespace warpfuzz::emulator {

/// A frame's registers: the 64-bit ones, then the 32-bit ones, then the predicates.
struct FrameLayout {
  uint32_t narrow_offset = 0;
  uint32_t predicate_offset = 0;
  uint32_t bytes = 0;
  uint32_t slots = 1;  ///< Slot 0 stands for every constant.
  std::vector<Operand>
      undefined;  ///< Registers that may be read before they are written. They start as zero.
};

/// Maps the virtual registers, of which there may be tens of thousands, to the few that are live at once.
FrameLayout allocate_registers(FlowGraph& graph);

}  // namespace warpfuzz::emulator
