#pragma once

#include "backend/emulator/program/instruction.hpp"
#include "model/finding.hpp"

namespace warpfuzz::checks {

/// nvcc gives no line to a load that it moves out of a loop, so the load seems to belong to the code before
/// it. If `access` may be such a load, this adds to the message where its value is used.
void note_if_hoisted(const emulator::Instruction& access, Finding& finding);

}  // namespace warpfuzz::checks
