#pragma once

#include "backend/emulator/execution/warp.hpp"
#include "backend/tensor_map.hpp"

namespace warpfuzz::emulator {

/// Reads the map through which a lane copies a tile of that many dimensions. A bad one ends the launch.
TensorMap read_tensor_map(Warp& warp, const Instruction& in, uint32_t lane, uint64_t address,
                          uint32_t dimensions);

}  // namespace warpfuzz::emulator
