#pragma once

#include "backend/emulator/memory/page.hpp"

/// A page's cells, compressed. The differences between neighbouring stamps repeat, however the threads are
/// laid over the data.
namespace warpfuzz::checks {

void pack_history(emulator::MemoryMeter& meter, emulator::Page& page);
void unpack_history(emulator::MemoryMeter& meter, emulator::Page& page);

}  // namespace warpfuzz::checks
