#pragma once

#include <cstddef>
#include <cstdint>

/// Asks the system about this process's memory, without touching it in a way that could fault.
namespace warpfuzz::emulator {

/// Whether every page of the range is mapped.
bool is_mapped(uint64_t address, uint64_t size);
/// Whether a store to `address` would fault.
bool refuses_stores(uint64_t address);

/// Whether nothing has read or written the bytes, which start a page of fresh anonymous memory.
bool is_untouched(const std::byte* data, uint32_t size);

}  // namespace warpfuzz::emulator
