#pragma once

#include <span>
#include <string>

#include "backend/gpu/driver.hpp"

namespace warpfuzz::gpu {

/// Both throw a `Refusal` with the compiler's words if the driver cannot make code for the card.

/// Loads a fat binary as NVIDIA's runtime would.
CUmodule load_image(const void* image);

/// Compiles PTX, and links it if there are several units. With `any_block_size`, kernels take few enough
/// registers for the largest block that their launch bounds allow.
CUmodule load_ptx(std::span<const std::string> units, bool any_block_size);

}  // namespace warpfuzz::gpu
