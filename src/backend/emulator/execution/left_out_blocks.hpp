#pragma once

#include "backend/emulator/execution/launch.hpp"

namespace warpfuzz::emulator {

/// Makes poison of all that the rest of a launch might have written. If the blocks that started have also
/// `finished`, what they stored stays known, unless it was atomically.
void poison_what_was_left_out(Launch& launch, bool finished);

}  // namespace warpfuzz::emulator
