#pragma once

#include "backend/gpu/driver.hpp"
#include "backend/gpu/gpu.hpp"

namespace warpfuzz::gpu {

// These start a transfer in a stream of the driver's.
void start_transfer(CUstream stream, const CopyRequest& copy);
void start_transfer(CUstream stream, const FillRequest& fill);

}  // namespace warpfuzz::gpu
