#pragma once

#include <cstdint>

namespace warpfuzz::emulator {

/// Gives where a chunk of shared memory lies under a swizzle over `span` bytes. The pattern starts
/// `first_row` rows of 128 bytes after a multiple of 1,024.
constexpr uint64_t swizzled(uint64_t address, uint32_t span, uint32_t first_row = 0) {
  return address ^ (((address >> 7) - first_row) << 4 & (span - 1));
}

}  // namespace warpfuzz::emulator
