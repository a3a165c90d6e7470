#pragma once

#include "backend/gpu/driver.hpp"
#include "backend/gpu/gpu.hpp"

namespace warpfuzz::gpu {

// As `Gpu::copy_rows` and `Gpu::fill_rows`, in a stream of the driver's.
void start_copy(CUstream stream, const Rows& to, const Rows& from, uint64_t width, uint64_t height);
void start_fill(CUstream stream, const Rows& to, uint32_t value, uint32_t element_bytes, uint64_t width,
                uint64_t height);

}  // namespace warpfuzz::gpu
