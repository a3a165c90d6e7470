#include "backend/gpu/transfers.hpp"

namespace warpfuzz::gpu {
namespace {

CUmemorytype type_of(const Pitched& rows) {
  return rows.is_pageable ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_UNIFIED;
}

/// False if the driver does not take the pitches.
bool start_pitched_copy(CUstream stream, const Pitched& to, const Pitched& from, uint64_t width,
                        uint64_t height) {
  const CUDA_MEMCPY2D copy = {.srcMemoryType = type_of(from),
                              .srcHost = reinterpret_cast<const void*>(from.base),
                              .srcDevice = from.base,
                              .srcPitch = from.row_pitch,
                              .dstMemoryType = type_of(to),
                              .dstHost = reinterpret_cast<void*>(to.base),
                              .dstDevice = to.base,
                              .dstPitch = to.row_pitch,
                              .WidthInBytes = width,
                              .Height = height};
  const CUresult result = driver().cuMemcpy2DAsync.attempt(&copy, stream);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_INVALID_VALUE)
    throw DriverError("cuMemcpy2DAsync", result);
  return result == CUDA_SUCCESS;
}

void start_copy(CUstream stream, const Pitched& to, const Pitched& from, uint64_t width, uint64_t height) {
  if (height == 1 || (to.row_pitch == width && from.row_pitch == width))
    return driver().cuMemcpyAsync(to.base, from.base, width * height, stream);
  if (start_pitched_copy(stream, to, from, width, height)) return;
  for (uint64_t row = 0; row < height; ++row)
    driver().cuMemcpyAsync(to.base + row * to.row_pitch, from.base + row * from.row_pitch, width, stream);
}

void start_fill(CUstream stream, const Pitched& to, uint32_t value, uint32_t element_bytes, uint64_t width,
                uint64_t height) {
  const uint64_t pitch = height == 1 ? width : to.row_pitch;
  if (element_bytes == 4)
    return driver().cuMemsetD2D32Async(to.base, pitch, value, width / 4, height, stream);
  if (element_bytes == 2)
    return driver().cuMemsetD2D16Async(to.base, pitch, value, width / 2, height, stream);
  if (pitch == width) return driver().cuMemsetD8Async(to.base, value, width * height, stream);
  driver().cuMemsetD2D8Async(to.base, pitch, value, width, height, stream);
}

Pitched slice_of(Pitched rows, uint64_t slice) {
  rows.base += slice * rows.slice_pitch;
  return rows;
}

}  // namespace

void start_transfer(CUstream stream, const CopyRequest& copy) {
  const auto [width, height, depth] = copy.extent;
  for (uint64_t slice = 0; slice < depth; ++slice)
    start_copy(stream, slice_of(copy.to, slice), slice_of(copy.from, slice), width, height);
}

void start_transfer(CUstream stream, const FillRequest& fill) {
  const auto [width, height, depth] = fill.extent;
  for (uint64_t slice = 0; slice < depth; ++slice)
    start_fill(stream, slice_of(fill.to, slice), fill.value, fill.element_bytes, width, height);
}

}  // namespace warpfuzz::gpu
