#pragma once

#include <string>

#include "harness/workers/runner.hpp"

namespace warpfuzz {

/// If the session runs on a GPU: names the card, runs the case on the emulator if it is small enough, and
/// adds what the emulator says, with its source lines. The signature stays the GPU's.
void add_emulator_view(const SessionSettings& settings, const Property& target, const Choices& choices,
                       ReportedFinding& details);

}  // namespace warpfuzz
