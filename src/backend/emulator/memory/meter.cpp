#include "backend/emulator/memory/meter.hpp"

#include <fmt/core.h>

#include "support/errors.hpp"

namespace warpfuzz::emulator {

void MemoryMeter::refuse() const {
  throw MemoryCapExceeded(
      fmt::format("the emulated device needs more than the memory cap of {} MiB", cap_ >> 20));
}

}  // namespace warpfuzz::emulator
