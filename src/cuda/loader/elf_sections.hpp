#pragma once

#include <istream>

namespace warpfuzz {

/// Whether an ELF file has kernels, but asks no other file to register them. False for any other bytes.
bool registers_kernels_privately(std::istream& file);

}  // namespace warpfuzz
